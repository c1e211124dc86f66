package document

import "bytes"

// pieceSize is how much of a List is parsed at one time. Parsed YAML takes some
// thirty times the memory of its text.
const pieceSize = 1 << 20

// piece is some text, and the line on which it starts.
type piece struct {
	text []byte
	line int
}

// splitLists cuts the items of kubectl's Lists out of a large text, as sequences
// that parse on their own. The first piece is what is left, whose own lines stay
// where they were.
func splitLists(text []byte, firstLine int) []piece {
	// A small file may have been written by hand, with aliases between its items.
	if len(text) <= 4*pieceSize {
		return []piece{{text, firstLine}}
	}
	pieces := []piece{{line: firstLine}}
	start, at, number := -1, 0, firstLine // start is that of the sequence being cut
	afterKey := false
	for line := range bytes.Lines(text) {
		opensItem := bytes.HasPrefix(line, []byte("- "))
		switch {
		case opensItem && (afterKey || start >= 0 && at-start >= pieceSize):
			start, pieces = at, append(pieces, piece{line: number})
		case !opensItem && !bytes.ContainsAny(line[:1], " #\n"):
			start = -1
		}
		at, number, afterKey = at+len(line), number+1, string(line) == "items:\n"
		if start >= 0 {
			pieces[len(pieces)-1].text, line = text[start:at], []byte("\n")
		}
		pieces[0].text = append(pieces[0].text, line...)
	}
	return pieces
}

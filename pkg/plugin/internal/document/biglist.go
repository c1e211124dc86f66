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
	pieces, outermost := []piece{{line: firstLine}}, len(text)-len(bytes.TrimLeft(text, " "))
	start, at, number := -1, 0, firstLine // start is that of the sequence being cut
	afterKey, margin := false, 0          // margin is the indentation of its dashes
	for line := range bytes.Lines(text) {
		content := bytes.TrimLeft(line, " ")
		indent, isItem := len(line)-len(content), bytes.HasPrefix(content, []byte("- "))
		switch {
		case isItem && (afterKey || start >= 0 && indent == margin && at-start >= pieceSize):
			start, margin, pieces = at, indent, append(pieces, piece{line: number})
		case indent > margin || isItem && indent == margin || len(bytes.TrimSpace(content)) == 0 || content[0] == '#':
		default:
			start = -1
		}
		at, number = at+len(line), number+1
		afterKey = start < 0 && indent == outermost && string(bytes.TrimSpace(content)) == "items:"
		if start >= 0 {
			pieces[len(pieces)-1].text, line = text[start:at], []byte("\n")
		}
		pieces[0].text = append(pieces[0].text, line...)
	}
	return pieces
}

package printers

import (
	"bytes"
	"cmp"
	"io"
	"strings"

	"kubectl-vks/pkg/plugin/internal/command"
	"kubectl-vks/pkg/plugin/internal/plain"
	"kubectl-vks/pkg/plugin/internal/report"
)

// Screen describes where text will be read.
type Screen struct {
	Width int
	Color bool
	// BreakCommands splits long commands over lines. It is off for a pipe, where
	// a command must stay whole, and for shells without POSIX's backslash.
	BreakCommands bool
	// Wide lists everything.
	Wide bool
}

// Style is a terminal's code for a look.
type Style string

// The styles.
const (
	Normal Style = ""
	Bold   Style = "1"
	Faint  Style = "2"
	Red    Style = "1;31"
	Green  Style = "1;32"
	Yellow Style = "1;33"
	Purple Style = "1;35"
	Cyan   Style = "36"
)

func statusStyle(s report.Status) Style {
	return map[report.Status]Style{report.Blocker: Red, report.Unknown: Purple, report.Warning: Yellow, report.Waived: Faint, report.Pass: Green, report.Skipped: Faint}[s]
}

func verdictStyle(v report.Verdict) Style {
	return map[report.Verdict]Style{report.Blocked: Red, report.Incomplete: Purple, report.Ready: Green}[v]
}

// Page lays out text for a Screen. Everything that it is given is made safe to show.
type Page struct {
	Screen
	buf bytes.Buffer
}

func (p *Page) paint(style Style, text string) string {
	if !p.Color || style == Normal || text == "" {
		return text
	}
	return "\x1b[" + string(style) + "m" + text + "\x1b[0m"
}

func (p *Page) line(text string) { p.buf.WriteString(strings.TrimRight(text, " ") + "\n") }

// BlankLine leaves one empty line, except at the top.
func (p *Page) BlankLine() {
	if p.buf.Len() > 0 && !bytes.HasSuffix(p.buf.Bytes(), []byte("\n\n")) {
		p.line("")
	}
}

// Text wraps a paragraph.
func (p *Page) Text(indent int, text string) { p.Item(indent, "", Normal, text) }

const longLabel = 10

// Item wraps a paragraph beside a label.
func (p *Page) Item(indent int, label string, style Style, text string) {
	label = plain.Line(label)
	lead := strings.Repeat(" ", indent) + p.paint(style, label)
	margin := indent + plain.Width(label)
	lines := plain.Wrap(plain.Line(text), max(p.Width-margin, 20))
	p.line(lead + lines[0])
	if len(lines) == 1 {
		return
	}
	// Text that hung from a long label would be left too little room.
	if plain.Width(label) > longLabel {
		margin = indent + 2
		lines = append(lines[:1], plain.Wrap(strings.TrimPrefix(strings.Join(strings.Fields(plain.Line(text)), " "), lines[0]),
			p.Width-margin)...)
	}
	for _, line := range lines[1:] {
		p.line(strings.Repeat(" ", margin) + line)
	}
}

// Heading wraps a paragraph in a style.
func (p *Page) Heading(style Style, text string) {
	for _, line := range plain.Wrap(plain.Line(text), p.Width) {
		p.line(p.paint(style, line))
	}
}

// Command shows a command so that it can be pasted.
func (p *Page) Command(indent int, cmd string) {
	if cmd == "" {
		return
	}
	lines := []string{strings.Repeat(" ", indent) + plain.Line(cmd)}
	if p.BreakCommands {
		lines = command.Break(plain.Line(cmd), indent, p.Width)
	}
	for _, line := range lines {
		p.line(p.paint(Cyan, line))
	}
}

// Columns lays out names, and beside each a text that wraps. A long name gets a line of its own.
func (p *Page) Columns(indent int, rows [][2]string) {
	const gutter = 2
	width := 0
	for _, row := range rows {
		if w := plain.Width(plain.Line(row[0])) + gutter; indent+w <= p.Width*9/20 {
			width = max(width, w)
		}
	}
	width = cmp.Or(width, 4*gutter)
	for _, row := range rows {
		name, text := plain.Line(row[0]), plain.Line(row[1])
		lead := strings.Repeat(" ", indent) + plain.Pad(name, width)
		if plain.Width(name)+gutter > width {
			p.Text(indent+len(name)-len(strings.TrimLeft(name, " ")), name)
			lead = strings.Repeat(" ", indent+width)
			if text == "" {
				continue
			}
		}
		lines := []string{text}
		if room := p.Width - indent - width; plain.Width(text) > room {
			lines = plain.Wrap(text, room)
		}
		for _, line := range lines {
			p.line(lead + line)
			lead = strings.Repeat(" ", indent+width)
		}
	}
}

// TrimEnd takes back an empty last line.
func (p *Page) TrimEnd() {
	if bytes.HasSuffix(p.buf.Bytes(), []byte("\n\n")) {
		p.buf.Truncate(p.buf.Len() - 1)
	}
}

// Cell is one field of a table.
type Cell struct {
	Text  string
	Style Style
}

// Table aligns rows under headings. The last column wraps, and moves to a line
// of its own when too little room is left for it.
func (p *Page) Table(headings []string, rows [][]Cell) {
	const gutter, least = 2, 20
	head := make([]Cell, len(headings))
	for i, h := range headings {
		head[i] = Cell{h, Bold}
	}
	rows = append([][]Cell{head}, rows...)
	last := len(headings) - 1
	widths, margin := make([]int, last), 0
	for i := range widths {
		for _, row := range rows {
			// One long name must not push every row off the screen.
			if w := plain.Width(plain.Line(row[i].Text)) + gutter; w <= p.Width*2/5 || p.Wide {
				widths[i] = max(widths[i], w)
			}
		}
		margin += widths[i]
	}
	for _, row := range rows {
		lead, used := "", 0
		for i, cell := range row[:last] {
			text := plain.Line(cell.Text)
			if plain.Width(text)+gutter > widths[i] || used+plain.Width(text) > p.Width && !p.Wide {
				for _, piece := range plain.Wrap(text, p.Width) {
					p.line(lead + p.paint(cell.Style, piece))
					lead = ""
				}
				lead, text = strings.Repeat(" ", used), ""
			}
			lead, used = lead+p.paint(cell.Style, text)+strings.Repeat(" ", widths[i]-plain.Width(text)), used+widths[i]
		}
		indent, text := margin, plain.Line(row[last].Text)
		if p.Width-margin < least && plain.Width(text) > p.Width-margin {
			p.line(lead)
			indent, lead = 4, "    "
			if text == "" {
				continue
			}
		}
		for _, line := range plain.Wrap(text, p.Width-indent) {
			p.line(lead + p.paint(row[last].Style, line))
			lead = strings.Repeat(" ", indent)
		}
	}
}

// Lines returns the page so far.
func (p *Page) Lines() []string { return strings.Split(strings.TrimSuffix(p.buf.String(), "\n"), "\n") }

// Flush writes the page out, and starts a new one.
func (p *Page) Flush(w io.Writer) error {
	_, err := p.buf.WriteTo(w)
	return err
}

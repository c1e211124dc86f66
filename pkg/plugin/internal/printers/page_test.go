package printers

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// Each seed lays out words of random lengths in every way that a Page has.
func TestNoWordIsCutAndNoLineIsTooLong(t *testing.T) {
	for seed := range uint64(500) {
		random := rand.New(rand.NewPCG(seed, 0))
		page := &Page{Screen: Screen{Width: 40 + random.IntN(60)}}
		var words []string
		text := func(n, longest int) string {
			for range n {
				words = append(words, strconv.Itoa(len(words))+strings.Repeat("x", random.IntN(longest)))
			}
			return strings.Join(words[len(words)-n:], " ")
		}
		page.Heading(Bold, text(6, 110))
		page.Item(2, text(1, 25)+" ", Bold, text(6, 110))
		page.Columns(2, [][2]string{{text(1, 20), text(6, 70)}, {text(1, 70), text(6, 70)}})
		page.Table([]string{"A", "B", "C"}, [][]Cell{
			{{Text: text(1, 20)}, {Text: text(1, 20)}, {Text: text(6, 70)}},
			{{Text: text(1, 70)}, {Text: text(1, 70)}, {Text: text(2, 20)}},
		})

		output := strings.Join(page.Lines(), "\n")
		got := slices.DeleteFunc(strings.Fields(output), func(word string) bool { return word >= "A" })
		if !slices.Equal(got, words) {
			t.Fatalf("seed %d: the words are not whole and in order:\n%s", seed, output)
		}
		for _, line := range page.Lines() {
			if len(line) > page.Width && strings.Contains(line, " ") {
				t.Fatalf("seed %d: over %d columns: %q", seed, page.Width, line)
			}
		}
	}
}

func TestALongNameMovesLeft(t *testing.T) {
	page := &Page{Screen: Screen{Width: 40}}
	page.Columns(2, [][2]string{{"Machine np-1", "waits for pod pinniped-kube-cert-agent-5f6b to go"}})
	want := []string{
		"  Machine np-1  waits for pod",
		"           pinniped-kube-cert-agent-5f6b",
		"                to go",
	}
	if !slices.Equal(page.Lines(), want) {
		t.Errorf("got:\n%s", strings.Join(page.Lines(), "\n"))
	}
}

package fix

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"unicode/utf16"

	"kubectl-vks/pkg/plugin/internal/ownership"
)

// The file is of a made-up cluster. Operators keep such files, so it must never be regenerated.
func keptBackup(t *testing.T) string {
	text, err := os.ReadFile("testdata/backup-v1.json")
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

func loadText(t *testing.T, text string) (*Backup, error) {
	path := filepath.Join(t.TempDir(), "backup.json")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return LoadBackup(path)
}

func inUTF16(order binary.AppendByteOrder, text string) string {
	var raw []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + text)) {
		raw = order.AppendUint16(raw, unit)
	}
	return string(raw)
}

func TestKeptBackupOpens(t *testing.T) {
	text := keptBackup(t)
	windows := strings.ReplaceAll(text, "\n", "\r\n")
	for name, variant := range map[string]string{
		"as written": text, "BOM": "\ufeff" + text, "CRLF": windows,
		"UTF-16LE": inUTF16(binary.LittleEndian, windows), "UTF-16BE": inUTF16(binary.BigEndian, text),
	} {
		b, err := loadText(t, variant)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		var entries []string
		for _, e := range append(b.Before, b.After...) {
			if ownership.Size(e) > 0 {
				entries = append(entries, e.String())
			}
		}
		want := []string{"manager/Update of status", "manager/Update", "manager/Update of status", "capi-topology/Apply"}
		if !reflect.DeepEqual(entries, want) || b.Object.Key() != "team-a/shop-cp" || b.Cluster != "shop" || len(b.Values) != 5 {
			t.Errorf("%s: got the entries %q in %+v", name, entries, b)
		}
	}
}

func TestBadBackups(t *testing.T) {
	text := keptBackup(t)
	for _, c := range []struct{ text, want string }{
		{"", "empty"},
		{text + text, "more than one document"},
		{text[:len(text)/2], "reading the backup"},
		{`{"apiVersion": "v1", "kind": "Pod"}`, "not a ManagedFieldsBackup"},
		{strings.Replace(text, "kubectl-vks/v1", "kubectl-vks/v2", 1), `reads only "kubectl-vks/v1"`},
		{strings.Replace(text, `"uid"`, `"id"`, 1), "damaged"},
		{strings.Replace(text, `"before"`, `"earlier"`, 1), "damaged"},
	} {
		if _, err := loadText(t, c.text); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want an error that says %q", err, c.want)
		}
	}
}

func TestSavedBackupsDoNotCollide(t *testing.T) {
	b, err := loadText(t, keptBackup(t))
	if err != nil {
		t.Fatal(err)
	}
	dir := filepath.Join(t.TempDir(), "new")
	b.Before = nil // as for an empty managedFields
	for range 2 {
		path, err := b.save(dir)
		if err == nil {
			_, err = LoadBackup(path)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if files, err := os.ReadDir(dir); err != nil || len(files) != 2 {
		t.Errorf("got %v, %v", files, err)
	}
}

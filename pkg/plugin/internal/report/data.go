package report

import (
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/cli-runtime/pkg/printers"
	"sigs.k8s.io/yaml"

	"kubectl-vks/pkg/plugin/internal/api"
)

// Document is anything that a command prints.
type Document interface {
	Text(*Page)
}

// Shareable is a Document with formats for people who do not run the tool.
type Shareable interface {
	Markdown(io.Writer) error
	HTML(io.Writer) error
	CSV(io.Writer) error
}

// JSON writes a document as JSON.
func JSON(w io.Writer, doc Document) error {
	if err := json.MarshalWrite(w, doc, api.Lenient, json.Deterministic(true), jsontext.WithIndent("  ")); err != nil {
		return err
	}
	_, err := fmt.Fprintln(w)
	return err
}

// YAML writes a document as YAML.
func YAML(w io.Writer, doc Document) error {
	text, err := yaml.JSONToYAML(api.MustMarshal(doc))
	if err == nil {
		_, err = w.Write(text)
	}
	return err
}

// Template writes a document through one of kubectl's template printers.
func Template(w io.Writer, doc Document, printer printers.ResourcePrinter) error {
	var obj unstructured.Unstructured
	if err := obj.UnmarshalJSON(api.MustMarshal(doc)); err != nil {
		return err
	}
	return printer.PrintObj(&obj, w)
}

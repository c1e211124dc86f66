package collect

import (
	"errors"

	"github.com/go-json-experiment/json/jsontext"
)

// ItemStream decodes a JSON array by calling Each with one element at a time.
type ItemStream struct{ Each func(raw []byte) }

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (s *ItemStream) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	open, err := dec.ReadToken()
	if err != nil || open.Kind() == 'n' {
		return err
	}
	if open.Kind() != '[' {
		return errors.New("items is not a list")
	}
	for dec.PeekKind() != ']' {
		raw, err := dec.ReadValue()
		if err != nil {
			return err
		}
		s.Each(raw)
	}
	_, err = dec.ReadToken()
	return err
}

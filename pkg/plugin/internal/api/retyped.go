package api

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
)

// retyped reads numbers and times as they come out of a script that has loaded
// a dump and saved it again: 3.0 or "3", and a space in place of the T. It is
// slower, so it is only tried once an object has failed without it.
var retyped = json.JoinOptions(Lenient, json.WithUnmarshalers(json.JoinUnmarshalers(
	json.UnmarshalFunc(wholeNumber[int]), json.UnmarshalFunc(wholeNumber[int32]), json.UnmarshalFunc(wholeNumber[int64]),
	json.UnmarshalFunc(timestamp),
)))

func wholeNumber[T int | int32 | int64](raw []byte, n *T) error {
	if string(raw) == "null" {
		return nil
	}
	parsed, err := strconv.ParseInt(strings.TrimSuffix(strings.Trim(string(raw), `"`), ".0"), 10, 64)
	*n = T(parsed)
	if err != nil || int64(*n) != parsed {
		return errors.New("not a whole number")
	}
	return nil
}

// timestamp requires a time zone: without one, an age could be wrong by hours.
func timestamp(raw []byte, t *time.Time) (err error) {
	if string(raw) == "null" {
		return nil
	}
	text := strings.Replace(strings.Trim(string(raw), `"`), " ", "T", 1)
	*t, err = time.Parse(time.RFC3339, text)
	if err != nil {
		*t, err = time.Parse("2006-01-02T15:04:05Z0700", text)
	}
	return err
}

package config

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// FromJSON returns as TOML a document that [File.MarshalJSON] wrote, without the given
// top-level keys. It reads tokens to keep the order of the keys.
func FromJSON(text []byte, without ...string) (string, error) {
	d := json.NewDecoder(bytes.NewReader(text))
	d.UseNumber()
	if first, err := d.Token(); err != nil || first != json.Delim('{') {
		return "", errors.New("the recorded config is not a JSON object")
	}
	lines, err := tomlMembers(d, without)
	return strings.Join(lines, "\n") + "\n", err
}

// tomlMembers reads the rest of an object, and returns each member as "key = value".
func tomlMembers(d *json.Decoder, without []string) ([]string, error) {
	var members []string
	for d.More() {
		key, err := d.Token()
		if err != nil {
			return nil, err
		}
		value, err := tomlValue(d)
		if err != nil {
			return nil, err
		}
		if name := fmt.Sprint(key); !slices.Contains(without, name) {
			members = append(members, formatKey(name)+" = "+value)
		}
	}
	_, err := d.Token()
	return members, err
}

func tomlValue(d *json.Decoder) (string, error) {
	token, err := d.Token()
	switch {
	case err != nil:
		return "", err
	case token == json.Delim('{'):
		members, err := tomlMembers(d, nil)
		return "{ " + strings.Join(members, ", ") + " }", err
	case token == json.Delim('['):
		var items []string
		for d.More() {
			item, err := tomlValue(d)
			if err != nil {
				return "", err
			}
			items = append(items, item)
		}
		_, err := d.Token()
		return "[" + strings.Join(items, ", ") + "]", err
	}
	if text, ok := token.(string); ok {
		return quote(text), nil
	}
	return fmt.Sprint(token), nil
}

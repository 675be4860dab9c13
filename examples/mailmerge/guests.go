package main

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"net/mail"
	"os"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/encoding"
	utf "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

type guest struct{ name, email string }

// readGuests reads the whole list, so that a bad row is found before any mail goes.
func readGuests(path string) ([]guest, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	text, _, err := transform.String(utf.BOMOverride(encoding.UTF8Validator), string(data))
	if err != nil {
		return nil, fmt.Errorf("%s: %w; save it as UTF-8", path, err)
	}
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	for _, separator := range ",;\t|" { // Spreadsheets choose by their locale.
		rows := csv.NewReader(strings.NewReader(text))
		rows.Comma, rows.FieldsPerRecord, rows.TrimLeadingSpace = separator, -1, separator != '\t'
		if header := findHeader(rows); header != nil {
			guests, err := readRows(rows, header)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", path, err)
			}
			return guests, nil
		}
	}
	return nil, fmt.Errorf("%s: no row has the headings name and email", path)
}

// findHeader reads past any title, and returns the headings in lower case, or nil.
func findHeader(rows *csv.Reader) []string {
	for {
		row, err := rows.Read()
		if err != nil {
			return nil
		}
		for i, cell := range row {
			row[i] = strings.ToLower(strings.TrimSpace(cell))
		}
		if slices.Contains(row, "name") && slices.Contains(row, "email") {
			return row
		}
	}
}

func readRows(rows *csv.Reader, header []string) ([]guest, error) {
	var guests []guest
	for {
		row, err := rows.Read()
		switch {
		case errors.Is(err, io.EOF) && len(guests) == 0:
			return nil, errors.New("there are no guests below the headings")
		case errors.Is(err, io.EOF):
			return guests, nil
		case err != nil:
			return nil, err
		case isBlank(row):
			continue
		}
		g, err := parseGuest(row, header)
		if err != nil {
			line, _ := rows.FieldPos(0)
			return nil, fmt.Errorf("line %d: %w", line, err)
		}
		guests = append(guests, g)
	}
}

func parseGuest(row, header []string) (guest, error) {
	row = append(row, make([]string, len(header))...) // A row may leave out its last cells.
	if !isBlank(row[len(header):]) {
		return guest{}, errors.New("it has more cells than there are headings; put a name with a comma in quotes")
	}
	name := strings.Join(strings.Fields(row[slices.Index(header, "name")]), " ")
	if name == "" || strings.ContainsFunc(name, unicode.IsControl) {
		return guest{}, fmt.Errorf("the name %q is empty or holds a control character", name)
	}
	email := strings.TrimSpace(row[slices.Index(header, "email")])
	address, err := mail.ParseAddress(email)
	if err != nil {
		return guest{}, fmt.Errorf("%q is not one email address: %w", email, err)
	}
	return guest{name: name, email: address.Address}, nil
}

func isBlank(cells []string) bool { return strings.TrimSpace(strings.Join(cells, "")) == "" }

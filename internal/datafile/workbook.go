package datafile

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"
)

const (
	// searchedRows is how many rows of each sheet are searched for the wanted names.
	searchedRows = 1000
	// cellBytes is the memory that a cell takes, even if it is empty.
	cellBytes = 16
)

// A workbook is an Excel file in the format of 2007 and later.
type workbook struct {
	file   *excelize.File
	limit  allowance
	epoch  time.Time // the day with the serial number 0
	merged bool      // some sheet has merged cells
}

// workbookText returns, as CSV, the sheet that holds the wanted names. Its lines
// are the rows of the sheet.
func workbookText(data []byte, wanted []string) (_ io.Reader, err error) {
	defer recoverDamaged("workbook", &err)
	w := workbook{limit: allowanceFor(data)}
	if err := w.open(data); err != nil {
		return nil, err
	}
	sheet, err := w.chooseSheet(wanted)
	if err != nil {
		return nil, err
	}
	rows, width, err := w.rows(sheet, excelize.TotalRows)
	if err != nil {
		return nil, err
	}
	if w.merged {
		if err := w.fillMerged(sheet, rows, width); err != nil {
			return nil, err
		}
	}
	record := make([]string, width)
	return newRecordText(w.limit, func() ([]string, error) {
		if len(rows) == 0 {
			return nil, io.EOF
		}
		clear(record)
		copy(record, rows[0])
		rows = rows[1:]
		return record, nil
	}), nil
}

func (w *workbook) open(data []byte) error {
	if err := w.verify(data); err != nil {
		return err
	}
	// With equal limits, excelize makes no temporary files, and so needs no closing.
	options := excelize.Options{UnzipSizeLimit: int64(w.limit), UnzipXMLSizeLimit: int64(w.limit)}
	var err error
	if w.file, err = excelize.OpenReader(bytes.NewReader(data), options); err != nil {
		return damaged("workbook", err)
	}
	properties, err := w.file.GetWorkbookProps()
	if err != nil {
		return damaged("workbook", err)
	}
	w.epoch = time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
	if properties.Date1904 != nil && *properties.Date1904 {
		w.epoch = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
	}
	w.simplifyFormats()
	return nil
}

// verify checks the archive's size, and reads each sheet through, because excelize
// takes a fault in a sheet for its end.
func (w *workbook) verify(data []byte) error {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return damaged("workbook or zip archive", err)
	}
	if !slices.ContainsFunc(archive.File, func(f *zip.File) bool { return path.Base(f.Name) == "workbook.xml" }) {
		return errors.New("this is a zip archive, but no .xlsx workbook; unpack it, or save the table as .xlsx or CSV")
	}
	size := 0.0
	for _, part := range archive.File {
		size += float64(part.UncompressedSize64) // archive/zip holds a part to this
	}
	if err := w.limit.check(size); err != nil {
		return err
	}
	for _, part := range archive.File {
		if err := verifyName(part, data); err != nil {
			return damaged("workbook", err)
		}
		if path.Ext(part.Name) != ".xml" {
			continue
		}
		if err := w.verifyPart(part); err != nil {
			return damaged("workbook", err)
		}
	}
	return nil
}

// verifyName compares a part's name in the archive's directory with the copy before its data. No checksum
// covers the name, and a part with a damaged one, such as the formats that mark dates, would be left out silently.
func verifyName(part *zip.File, archive []byte) error {
	start, err := part.DataOffset()
	if err != nil {
		return err
	}
	before := archive[:min(start, int64(len(archive)))]
	header := before[max(0, len(before)-len(part.Name)-math.MaxUint16):] // an extra field follows the name
	if bytes.LastIndex(header, []byte(part.Name)) < 0 {
		return fmt.Errorf("no part is called %s", part.Name)
	}
	return nil
}

func (w *workbook) verifyPart(part *zip.File) error {
	r, err := part.Open()
	if err != nil {
		return err
	}
	defer r.Close()
	if path.Base(path.Dir(part.Name)) != "worksheets" {
		_, err := io.Copy(io.Discard, r) // compares the checksum
		return err
	}
	for decoder := xml.NewDecoder(r); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if start, ok := token.(xml.StartElement); ok && start.Name.Local == "mergeCell" {
			w.merged = true
		}
	}
}

// formatLiteral is a part of a number format that is no code for a digit or a date:
// quoted or escaped text, padding, a colour, a condition or a locale.
var formatLiteral = regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]]*\]`)

// simplifyFormats makes the displayed value of a cell tell whether it is a time, which
// excelize's rows do not otherwise say. Times get one format, and other cells none.
func (w *workbook) simplifyFormats() {
	styles := w.file.Styles
	if styles == nil || styles.CellXfs == nil {
		return
	}
	isTime := make(map[int]bool)
	// The built-in formats of dates and clocks, from ECMA-376, part 1, 18.8.30.
	for _, ids := range [][2]int{{14, 22}, {27, 36}, {45, 47}, {50, 58}, {71, 81}} {
		for id := ids[0]; id <= ids[1]; id++ {
			isTime[id] = true
		}
	}
	if styles.NumFmts != nil {
		for _, format := range styles.NumFmts.NumFmt {
			codes := strings.ToLower(formatLiteral.ReplaceAllString(format.FormatCode, ""))
			isTime[format.NumFmtID] = strings.ContainsAny(codes, "ymdhs")
		}
		styles.NumFmts = nil
	}
	const clockFormat, noFormat = 20, -1 // 20 is h:mm
	for i, style := range styles.CellXfs.Xf {
		id := noFormat
		if style.NumFmtID != nil && isTime[*style.NumFmtID] {
			id = clockFormat
		}
		styles.CellXfs.Xf[i].NumFmtID = &id
	}
}

// chooseSheet returns the one visible sheet with a row that holds two of the wanted
// names. If there is none, one name will do, and failing that, any content.
func (w *workbook) chooseSheet(wanted []string) (string, error) {
	var best []string
	most := -1
	for _, sheet := range w.file.GetSheetList() {
		if visible, _ := w.file.GetSheetVisible(sheet); !visible {
			continue
		}
		rows, width, err := w.rows(sheet, searchedRows)
		if err != nil {
			return "", err
		}
		names := min(2, mostNames(rows, wanted))
		switch {
		case width == 0 || names < most:
		case names == most:
			best = append(best, sheet)
		default:
			best, most = []string{sheet}, names
		}
	}
	switch {
	case len(best) == 0:
		return "", errors.New("the workbook's visible sheets are empty")
	case len(best) == 1:
		return best[0], nil
	case most == 0:
		return "", fmt.Errorf("none of the sheets %q has the columns in use", best)
	}
	return "", fmt.Errorf("the sheets %q could each hold the table; hide all but one, or save it as a file of its own",
		best)
}

// mostNames returns the largest number of the names that one row holds.
func mostNames(rows [][]string, names []string) int {
	want := make(map[string]bool)
	for _, name := range names {
		want[strings.ToLower(name)] = true
	}
	most := 0
	for _, cells := range rows {
		most = max(most, countNames(cells, want))
	}
	return most
}

// rows returns up to n rows of a sheet, and the length of the longest.
func (w *workbook) rows(sheet string, n int) (rows [][]string, width int, err error) {
	stored, storedErr := w.file.Rows(sheet)
	shown, shownErr := w.file.Rows(sheet)
	if err := errors.Join(storedErr, shownErr); err != nil {
		return nil, 0, damaged("workbook", err)
	}
	for len(rows) < n && stored.Next() && shown.Next() {
		cells, storedErr := stored.Columns(excelize.Options{RawCellValue: true})
		displayed, shownErr := shown.Columns()
		if err := errors.Join(storedErr, shownErr); err != nil {
			return nil, 0, damaged("workbook", err)
		}
		for i := range min(len(cells), len(displayed)) {
			cells[i] = w.cellText(cells[i], displayed[i])
		}
		rows = append(rows, cells)
		width = max(width, len(cells))
		// Empty cells take no room in the file.
		if err := w.limit.check(float64(len(rows)) * float64(width) * cellBytes); err != nil {
			return nil, 0, err
		}
	}
	if err := stored.Error(); err != nil {
		return nil, 0, damaged("workbook", err)
	}
	return rows, width, nil
}

// cellText returns a cell's stored value, with all its digits, unless it is a truth value or a time.
func (w *workbook) cellText(stored, displayed string) string {
	if displayed == "TRUE" || displayed == "FALSE" {
		return displayed
	}
	if !strings.Contains(displayed, ":") {
		return strings.TrimSpace(stored)
	}
	const lastDay = 2958465 // 31 December 9999
	days, err := strconv.ParseFloat(stored, 64)
	if err != nil || days < 0 || days > lastDay {
		return strings.TrimSpace(stored)
	}
	// Excel keeps times to a millisecond. What lies below that is rounding error.
	milliseconds := int64(math.Round(days * 24 * 60 * 60 * 1000))
	if days <= 366 { // a clock or a duration, and no date in 1900
		return clockText(time.Duration(milliseconds) * time.Millisecond)
	}
	return localText(time.UnixMilli(w.epoch.UnixMilli() + milliseconds).UTC())
}

// fillMerged gives each cell of a merged range the range's value. pandas merges
// the labels that repeat in a header or an index of several levels.
func (w *workbook) fillMerged(sheet string, rows [][]string, width int) error {
	ranges, err := w.file.GetMergeCells(sheet, true)
	if err != nil {
		return damaged("workbook", err)
	}
	for _, merged := range ranges {
		left, top, startErr := excelize.CellNameToCoordinates(merged.GetStartAxis())
		right, bottom, endErr := excelize.CellNameToCoordinates(merged.GetEndAxis())
		if err := errors.Join(startErr, endErr); err != nil {
			return damaged("workbook", err)
		}
		if top > len(rows) || left > len(rows[top-1]) {
			continue
		}
		value := rows[top-1][left-1]
		if _, isNumber := point.plain(value); isNumber && left < right {
			continue // One number is not the value of several variables.
		}
		for i := top - 1; i < min(bottom, len(rows)); i++ {
			rows[i] = append(rows[i], make([]string, width-len(rows[i]))...)
			for j := left - 1; j < min(right, width); j++ {
				rows[i][j] = value
			}
		}
	}
	return nil
}

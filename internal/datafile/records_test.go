package datafile

import (
	"bytes"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
)

const sheetText = ",,,,,\ntime,day,clock,a,b,truth\n" +
	"2024-03-12 09:30:00.125,2024-03-12,09:30:00.125,0.1234567890123456,#N/A,TRUE\n,,,45363,,\n"

// packedFiles has the text of the files that testdata/write.py writes.
var packedFiles = map[string]string{
	"types.parquet": "double,single,decimal,unsigned,truth,local,instant,day,clock,text\n" +
		"0.30000000000000004,191.2,-12.345,4294967295,TRUE,2024-03-12 09:30:00.125,2024-03-12 09:30:00.125Z," +
		"2024-03-12,09:30:00.125,\"a,b\"\n" +
		"NA,-0.0000001,0.001,0,FALSE,1960-01-02,NA,1969-12-31,16:00:00,c\n",
	"int96.parquet":      "local\n2024-03-12 09:30:00.125\n1960-01-02\n",
	"covariance.parquet": ",a,b\na,2,0.5\nb,0.5,3\n",
	"range.parquet":      "t,wait\n10,09:30:00\n15,25:00:01\n",
	"levels.parquet": "Price,Close,Close\nTicker,IBM,KO\nDate,,\n" +
		"2024-03-12 09:30:00-04:00,1.5,2.5\n2024-03-12 09:31:00-04:00,3.5,4.5\n",
	"levels.xlsx": "Price,Close,Close\nTicker,IBM,KO\nDate,,\n" +
		"2024-03-12 09:30:00,1.5,2.5\n2024-03-12 09:31:00,3.5,4.5\n",
	"1900.xlsx": sheetText,
	"1904.xlsx": sheetText,
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func unpacked(data []byte) (string, error) {
	r, err := decode(bytes.NewReader(data), []string{"a", "b"})
	if err != nil {
		return "", err
	}
	text, err := io.ReadAll(r)
	return string(text), err
}

func wantRefusal(t *testing.T, data []byte, want string) {
	t.Helper()
	if _, err := read(string(data), "a", "b"); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("the error is %v, want %q", err, want)
	}
}

func TestPackedFiles(t *testing.T) {
	for name, want := range packedFiles {
		t.Run(name, func(t *testing.T) {
			rng := rand.New(rand.NewPCG(1, 2))
			data := must(os.ReadFile(filepath.Join("testdata", name)))
			if got, err := unpacked(data); err != nil || got != want {
				t.Fatalf("got\n%s%v\nwant\n%s", got, err, want)
			}
			wantRefusal(t, data[:len(data)/2], "damaged or cut short")
			// No damage may panic. A workbook has checksums, so it must also not be misread.
			for range 20 {
				spoilt := bytes.Clone(data)
				at := 8 + rng.IntN(len(data)-8)
				spoilt[at] ^= 1 << rng.IntN(8)
				if got, err := unpacked(spoilt); err == nil && got != want && strings.HasSuffix(name, ".xlsx") {
					t.Errorf("damage at byte %d gives\n%s", at, got)
				}
			}
		})
	}
}

// Without its styles, a workbook's dates would be read as numbers.
func TestDamagedNameOfAPart(t *testing.T) {
	data := must(os.ReadFile(filepath.Join("testdata", "levels.xlsx")))
	data[bytes.LastIndex(data, []byte("styles.xml"))] ^= 1
	wantRefusal(t, data, "no part is called xl/rtyles.xml")
}

// workbookOf returns a workbook whose sheets each have the given cells.
func workbookOf(t *testing.T, cells map[string]string, sheets ...string) []byte {
	t.Helper()
	book := excelize.NewFile()
	for _, sheet := range sheets {
		must(book.NewSheet(sheet))
		for cell, value := range cells {
			if err := book.SetCellStr(sheet, cell, value); err != nil {
				t.Fatal(err)
			}
		}
	}
	return must(book.WriteToBuffer()).Bytes()
}

func TestWorkbooksRefused(t *testing.T) {
	table := map[string]string{"A1": "a", "B1": "b", "A3": "1", "B3": "#VALUE!"}
	wantRefusal(t, workbookOf(t, table, "May", "June"), `the sheets ["May" "June"] could each hold`)
	wantRefusal(t, workbookOf(t, table, "May"), `line 3, column 2 (b): "#VALUE!" is a spreadsheet's error`)
	wantRefusal(t, workbookOf(t, map[string]string{"A1": "c"}, "May", "June"), "none of the sheets")
	wantRefusal(t, workbookOf(t, nil), "empty")
	wantRefusal(t, workbookOf(t, map[string]string{"XFD1": "a", "A5000": "b"}, "May"), "unpacks to more than")
	wantRefusal(t, []byte("\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"), "old .xls")
}

func TestUnpackingIsLimited(t *testing.T) {
	book := excelize.NewFile()
	book.Pkg.Store("xl/media/blank.bin", make([]byte, alwaysUnpacked+1))
	wantRefusal(t, must(book.WriteToBuffer()).Bytes(), "unpacks to more than")

	for _, name := range []string{"zeros.parquet", "long.parquet"} {
		wantRefusal(t, must(os.ReadFile(filepath.Join("testdata", name))), "unpacks to more than")
	}
}

func TestMissingMarks(t *testing.T) {
	missing := `|NA|n/a|N.A.|#N/A|#NA|<NA>|nan|-nan|NULL|(null)|None|missing|\N|.|..|.a|-|--|---|—|?|NaT|@NA|n.d.|` +
		`#N/A N/A|#N/A Field Not Applicable|#NV|#N/D|#Н/Д|$$ER: E100,NO DATA`
	for cell := range strings.SplitSeq(missing, "|") {
		if !IsMissing(cell) {
			t.Errorf("%q is not missing", cell)
		}
	}
	for cell := range strings.SplitSeq(`0|-1|.5|-.5|NAT|NV|ND|N|no|nancy|#12|#REF!|#DIV/0!|#####|Inf`, "|") {
		if IsMissing(cell) {
			t.Errorf("%q is missing", cell)
		}
	}
}

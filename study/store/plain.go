package store

import (
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// Most columns of numbers have no null, and their pages end with the numbers as they
// lie in memory. This file takes those straight from a verified extent. The library,
// which reads all else, would copy and check each page again and decode its levels.

// plainColumn returns the bytes of a column, or nil unless they are uncompressed and
// in memory.
func (r *groupReader) plainColumn(path []string) []byte {
	verified, inMemory := r.source.(*extentReader)
	leaf, found := r.columns.Schema().Lookup(path...)
	if !inMemory || !found {
		return nil
	}
	m := &r.metadata.Columns[leaf.ColumnIndex].MetaData
	start := m.DataPageOffset - verified.start
	end := start + m.TotalCompressedSize
	if m.Type != format.Double || m.Codec != format.Uncompressed || !isWithin(start, end, verified.data) {
		return nil
	}
	return verified.data[start:end]
}

func isWithin(start, end int64, data []byte) bool {
	return 0 <= start && start <= end && end <= int64(len(data))
}

// appendPlain appends the numbers of a column's pages, up to the first that has a
// null, an empty list or another encoding.
func appendPlain(numbers []float64, column []byte) []float64 {
	for len(column) > 0 {
		reader := new(thrift.CompactProtocol).NewReaderFromBytes(column)
		var header format.PageHeader
		if thrift.NewDecoder(reader).Decode(&header) != nil {
			break
		}
		h := &header.DataPageHeaderV2.V
		end := int64(reader.BytesRead()) + int64(header.CompressedPageSize)
		start := end - 8*int64(h.NumValues)
		plain := header.Type == format.DataPageV2 && h.Encoding == format.Plain && h.NumNulls == 0
		if !plain || !isWithin(start, end, column) {
			break
		}
		page, err := parquet.Plain.DecodeDouble(numbers[len(numbers):], column[start:end])
		if err != nil {
			break
		}
		numbers = append(numbers, page...) // If there was room, they are in place already.
		column = column[end:]
	}
	return numbers
}

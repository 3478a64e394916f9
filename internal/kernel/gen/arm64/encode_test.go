package arm64

import (
	"encoding/binary"
	"reflect"
	"regexp"
	"strconv"
	"testing"

	"golang.org/x/arch/arm64/arm64asm"
)

// Every method that takes vector registers is found by reflection, so a new one is checked too.
func TestEncodingsMatchTheDisassembler(t *testing.T) {
	var file File
	written := 0
	for _, method := range reflect.ValueOf(file.Function("f", "func()")).Methods() {
		signature := method.Type()
		if signature.NumIn() == 0 || signature.In(0) != reflect.TypeFor[V]() {
			continue
		}
		for first := range Vectors {
			operands := make([]reflect.Value, signature.NumIn())
			for i := range operands {
				operands[i] = reflect.ValueOf(V((first + 11*i) % Vectors))
				if signature.In(i).Kind() == reflect.Int {
					operands[i] = reflect.ValueOf(first % 2)
				}
			}
			method.Call(operands)
			written++
		}
	}
	words := regexp.MustCompile(`WORD \$(\w+) // (.*)`).FindAllStringSubmatch(string(file.Bytes()), -1)
	if len(words) != written || written == 0 {
		t.Fatalf("%d calls wrote %d words", written, len(words))
	}
	for _, word := range words {
		bits := must(strconv.ParseUint(word[1], 0, 32))
		decoded, err := arm64asm.Decode(binary.LittleEndian.AppendUint32(nil, uint32(bits)))
		if err != nil {
			t.Errorf("%s: %v", word[0], err)
		} else if got := arm64asm.GNUSyntax(decoded); got != word[2] {
			t.Errorf("%s disassembles as %s", word[0], got)
		}
	}
}

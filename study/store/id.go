package store

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
)

// An ID identifies what a series computes. It is a hash of the study's kind and
// seed and of the series' definitions. No version or column name affects it.
type ID string

// Definitions of at least this many bytes are hashed only once.
const longDefinition = 100

// A Hasher computes the IDs of one study. It is for one goroutine at a time.
type Hasher struct {
	study   [sha256.Size]byte            // the digest of the seed and the kind
	digests map[string][sha256.Size]byte // of long definitions, which many cells share
	message []byte
}

// NewHasher returns a Hasher for the study of the given kind and seed.
func NewHasher(kind string, seed uint64) *Hasher {
	return &Hasher{
		study:   sha256.Sum256(append(binary.BigEndian.AppendUint64(nil, seed), kind...)),
		digests: map[string][sha256.Size]byte{},
	}
}

// ID returns the ID of a series with the given definitions, which are JSON
// texts. Their order matters, but white space between JSON tokens does not.
func (h *Hasher) ID(definitions []string) ID {
	h.message = append(h.message[:0], h.study[:]...)
	for _, definition := range definitions {
		digest := h.digest(definition)
		h.message = append(h.message, digest[:]...)
	}
	return ID(shortHash(h.message))
}

// digest hashes a definition as a file spells it, which is compact and with
// HTML's characters escaped. A file of format 1 has no IDs, and this lets its
// definitions give the same ones as the study's.
func (h *Hasher) digest(definition string) [sha256.Size]byte {
	if digest, ok := h.digests[definition]; ok {
		return digest
	}
	text, err := json.Marshal(json.RawMessage(definition))
	if err != nil {
		text = []byte(definition) // The writer reports that it is not JSON.
	}
	digest := sha256.Sum256(text)
	if len(definition) >= longDefinition {
		h.digests[definition] = digest
	}
	return digest
}

// shortHash returns the first 128 bits of the SHA-256 hash, in hexadecimal.
func shortHash(message []byte) string {
	hash := sha256.Sum256(message)
	return hex.EncodeToString(hash[:16])
}

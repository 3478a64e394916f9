package kernel

// Gram accumulates the sums of products of p rows, lane by lane. It stores the
// lower triangle as squares of panel by panel.
type Gram []Vec

// NewGram returns zero sums for p rows.
func NewGram(p int) Gram { return Alloc[Vec](gramIndex(p-1, p-1) + 1) }

func gramIndex(i, j int) int {
	band := i / panel
	return (band*(band+1)/2+j/panel)*panel*panel + i%panel*panel + j%panel
}

// At returns the sums for rows i and j, where j <= i.
func (g Gram) At(i, j int) *Vec { return &g[gramIndex(i, j)] }

// Lane stores one lane's sums for row i and the rows up to it in dst[:i+1].
func (g Gram) Lane(dst []float64, i, lane int) {
	for j := 0; j <= i; j += panel {
		part := dst[j:min(j+panel, i+1)]
		sums := g[gramIndex(i, j):][:len(part)]
		for k := range part {
			part[k] = sums[k][lane]
		}
	}
}

// Add adds a tile's products to the sums.
func (g Gram) Add(set *Set, rows []Row) { g.eachSquare(rows, set.products) }

// AddSerial adds a serial tile's products to lane 0, one lane after another.
func (g Gram) AddSerial(set *Set, rows []Row) {
	g.eachSquare(rows, func(sums []Vec, a, b []Row) {
		set.products(sums, a, b)
		for i := range a {
			row := sums[i*panel:][:columns(a, b, i)]
			for j := range row {
				v := &row[j]
				total := v[0] + v[1] + v[2] + v[3] + v[4] + v[5] + v[6] + v[7]
				*v = Vec{}
				v[0] = total
			}
		}
	})
}

// columns returns how many rows of b meet row i of a.
func columns(a, b []Row, i int) int {
	if &a[0] == &b[0] {
		return i + 1
	}
	return len(b)
}

func (g Gram) eachSquare(rows []Row, visit func(sums []Vec, a, b []Row)) {
	for j := 0; j < len(rows); j += panel {
		b := rows[j:min(j+panel, len(rows))] // stays in the cache while the rest pass by
		for i := j; i < len(rows); i += panel {
			visit(g[gramIndex(i, j):], rows[i:min(i+panel, len(rows))], b)
		}
	}
}

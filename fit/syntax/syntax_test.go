package syntax

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
)

func mustParse(t *testing.T, src string) *Model {
	t.Helper()
	m, err := Parse(src)
	if err != nil {
		t.Fatalf("%.200s: %v", src, err)
	}
	return m
}

// summarize lists the written parameters: "#i" if free, "=x" if fixed.
func summarize(m *Model) string {
	var parts []string
	for _, p := range m.Params {
		if p.Default {
			continue
		}
		s := fmt.Sprintf("%s#%d", p.Name(), p.Free)
		if p.Free == 0 {
			s = fmt.Sprintf("%s=%v", p.Name(), p.Value)
		}
		if p.Marker {
			s += "(marker)"
		}
		if !math.IsNaN(p.Start) {
			s += fmt.Sprintf("?%v", p.Start)
		}
		if !math.IsInf(p.Lower, -1) || !math.IsInf(p.Upper, 1) {
			s += fmt.Sprintf("[%v,%v]", p.Lower, p.Upper)
		}
		parts = append(parts, s)
	}
	return strings.Join(parts, " ")
}

func TestParameters(t *testing.T) {
	for _, c := range []struct{ src, want string }{
		{"f =~ x + a*y + a*z + w", "f=~x=1(marker) f=~y#1 f=~z#1 f=~w#2"},
		{"f =~ 1*x + y", "f=~x=1 f=~y#1"},
		{"f =~ a*x + b*y + z; b == a", "f=~x=1(marker) f=~y=1 f=~z#1"},
		{"f =~ x + y\nf =~ NA*x", "f=~x#1 f=~y#2"},
		{"y ~ a*u + b*v + 2?c*w + z; c == b; a == c; a > 0; 5 > b",
			"y~u#1?2[0,5] y~v#1?2[0,5] y~w#1?2[0,5] y~z#2"},
		{"y ~ lower(2)*upper(2)*u + lower(-Inf)*v", "y~u=2[2,2] y~v#1"},
		{"y ~ 1/4*u + -(1/2)*v + c(2)*w", "y~u=0.25 y~v=-0.5 y~w=2"},
		{`y ~ u + equal("y ~ u")*v + a*w + equal("a")*z`, "y~u#1 y~v#1 y~w#2 y~z#2"},
		{`f =~ x + y + z; z ~~ equal("x~~x")*z`, "f=~x=1(marker) f=~y#1 f=~z#2 z~~z#3"},
		{"f =~ x + y + z; .p2. == .p3.", "f=~x=1(marker) f=~y#1 f=~z#1"},
		{"h =~ 0; y ~ u + pi*v; .p2. == 2; pi > 0", "y~u=2 y~v#1[0,+Inf]"},
		{`efa("e")*f + efa(e)*g =~ x + y; efa('o')*h =~ z + w`, "f=~x#1 f=~y#2 g=~x=0 g=~y#3 h=~z#4 h=~w#5"},
		{"efa =~ x + y", "efa=~x=1(marker) efa=~y#1"},
		{"a + b ~~ a + b", "a~~a#1 a~~b#2 b~~b#3"},
		{"f =~ `BRK-B` + `7203.T` + `NA` + `a # b`", "f=~BRK-B=1(marker) f=~7203.T#1 f=~NA#2 f=~a # b#3"},
		{"η₁\u00a0=~ c + start + .x", "η₁=~c=1(marker) η₁=~start#1 η₁=~.x#2"},
	} {
		m := mustParse(t, c.src)
		if got := summarize(m); got != c.want {
			t.Errorf("%s\n got %s\nwant %s", c.src, got, c.want)
		}
		checkRoundTrip(t, m, Parse)
	}
}

func TestParseTyped(t *testing.T) {
	m, err := ParseTyped("f =~ x1 + 0.2*x2 + cross*x3\ng ~ -0.7*f")
	if err != nil {
		t.Fatal(err)
	}
	const want = "f=~x1#1 f=~x2=0.2 f=~x3#2 g~f=-0.7"
	if summarize(m) != want || len(m.Params) != 4 || m.Params[2].Label != "cross" {
		t.Errorf("got %+v, want %s", m.Params, want)
	}
	if _, err := ParseTyped("f =~ 2*cross*x1"); err == nil {
		t.Error("a product of a value and a name was read as the value")
	}
}

func TestStringIgnoresLayout(t *testing.T) {
	const want = "f =~ x1 + 0.5*x2 + a*x3\na > 0\nr := (a + 1) * 2"
	for _, src := range []string{want, "r:=((a+1))*2.0;0<a # c\r\nf=~x1+\n\n(1/2)*x2\r\nf = ~ 'a'*`x3`;"} {
		if got := mustParse(t, src).String(); got != want {
			t.Errorf("%q gave\n%s", src, got)
		}
	}
}

func TestErrors(t *testing.T) {
	// Each source marks the place of its error with @.
	for _, c := range []struct{ src, want string }{
		{"f =~ x1 + x2 @+\ng =~ y1 + y2", "joins the next statement"},
		{"f =~ x1 + x2\n@x3 + x4\ng =~ y1", "no operator"},
		{"ξ =~ x1\r\nη =~ ψ @+ + y", "a term is missing"},
		{"f =~ x1 + 0.5 @x2", `expected "*"`},
		{"f =~ x1 + @0.5x2", "join a value to a name with *"},
		{"f =~ x1 + 1*@2*x2", "two values"},
		{"f =~ x1 + a*x2 + @b*x2", "two labels"},
		{"f =~ x1 + @1e999*x2", "too large"},
		{"f =~ x1 + @(1/0)*x2", "finite"},
		{"f =~ x1 + @(0/0)*x2", "a number or a fraction"},
		{"f =~ x1 + @-a*x2", "a number or a fraction"},
		{"f =~ x1 + @NA", "NA*x"},
		{"f =~ x1 + @`x2\n`", "not closed"},
		{"f =~ x1 + x@\xff", "unexpected character"},
		{"f =~ BRK@-B", "backticks"},
		{"f @= x1", "not an operator"},
		{"@2*f =~ x1", "only names"},
		{"f =~ @", "the end of the model"},
		{"f =~ x1 + x2; x2 ~ @f", "the same path as f=~x2"},
		{"x ~~ y; y ~~ @0*x", "typed twice"},
		{"f =~ 0; f =~ @x", "has indicators"},
		{"@f =~ 0", "no observed variable"},
		{"y ~ a*1*u + @a*2*v", "must equal y~u"},
		{"f =~ a*x + y; @a == 2", "fixed at 1"},
		{"y ~ @a*x; a > 2; a < 1", "no value"},
		{"f =~ @lower(2)*x + y", "outside its bounds"},
		{`f =~ x + y + @equal("f=~yy")*z`, `did you mean "f=~y"?`},
		{"y ~ a*u + b*v; @a + b == 1", "not supported"},
		{"y ~ a*u; r := 2*a; @r > 0", "constraints on a definition"},
		{"y ~ a*u; r := @r + a", "in terms of itself"},
		{"y ~ a*u; r := s + a; s := 2*@r", "in terms of itself"},
		{"y ~ a*u; r := @.p4.", "neither a label nor a definition"},
		{"h =~ 0; y ~ u; @.p1. == 1", "no parameter has the label"},
		{"y ~ a*u; @a := 2", "already names"},
		{"y ~ a*u; r := @pnorm(a)", "pnorm() is not supported"},
		{"y ~ x + @1\nz ~ y", "intercepts"},
		{"u @| t1", "thresholds"},
		{"u @~*~ u", "scaling factors"},
		{"f @<~ x1 + x2", "composites"},
		{"group@: 1\nf =~ x", "blocks"},
		{"f =~ x\nlevel@: 2", "blocks"},
		{`efa("e")*f + efa("e")*@g =~ x`, "more factors"},
		{`efa("e")*f + @g =~ x`, "before every name"},
		{`f + @efa("e")*g =~ x`, "before every name"},
		{`efa("e")*f @~ x`, "before every name"},
		{`efa("e")*f =~ x; @f =~ y`, "the same efa()"},
		{`efa("e")*f =~ x + y; efa("e")*g =~ x + y + @z`, "needs f=~z too"},
		{`efa("e")*f + efa("e")*g =~ x + @1*y`, "takes no value"},
		{`efa("e")*f + efa("e")*g =~ x + y; f ~ @z`, "needs g~z too"},
		{`efa("e")*f + efa("e")*g =~ x + y; f ~~ @g`, "within the block"},
		{`efa("e")*f + efa("e")*g =~ x + y; @.p1. == 2`, "takes no value"},
		{`efa("e")*f + efa("e")*g =~ x + y; u ~ @equal("f=~x")*v`, "takes no value"},
		{`y ~ @rv("s")*x`, "random slopes"},
	} {
		before, after, _ := strings.Cut(c.src, "@")
		_, err := Parse(before + after)
		e, ok := errors.AsType[*Error](err)
		if !ok {
			t.Errorf("%q: got %v, want an *Error", c.src, err)
			continue
		}
		lines := strings.Split(before, "\n")
		want := Error{Offset: len(before), Line: len(lines), Column: 1 + len([]rune(lines[len(lines)-1])), Msg: e.Msg}
		if *e != want || !strings.Contains(e.Msg, c.want) {
			t.Errorf("%q: got %v, want %q at %d:%d", c.src, e, c.want, want.Line, want.Column)
		}
	}
}

func TestDefinitions(t *testing.T) {
	const a, b = 0.7, -1.3
	for src, want := range map[string]float64{
		"a*b - a/b":                   a*b - a/b,
		"a - (b - 2) - 1":             a - b + 1,
		"later*a; later := 2*first":   2 * (a + b) * a,
		"pi*.p2.":                     math.Pi * b,
		"-a^2":                        -a * a,
		"b^2 + (-b)^-a":               b*b + math.Pow(-b, -a),
		"2^a^2 + (2^a)^2":             math.Pow(2, a*a) + math.Pow(4, a),
		"sqrt(a)*exp(b) + log(a)":     math.Sqrt(a)*math.Exp(b) + math.Log(a),
		"max(a, b, 0)*tanh(b)":        a * math.Tanh(b),
		"abs(b) / (k *\n same)":       -b / (3 * a),
		"1 - first*first / (first+a)": 1 - (a+b)*(a+b)/(2*a+b),
	} {
		m := mustParse(t, "y ~ a*u + b*v + 3*k*w + same*z; same == a; first := a + b; r := "+src)
		checkRoundTrip(t, m, Parse)
		d, theta := m.Defined[1], make([]float64, m.Free)
		theta[0], theta[1] = a, b
		grad := slices.Repeat([]float64{math.NaN()}, m.Free)
		if got := d.Eval(theta, grad); !(math.Abs(got-want) < 1e-14) {
			t.Errorf("%s = %v, want %v", src, got, want)
		}
		for i, x := range theta {
			const h = 1e-6
			theta[i] = x + h
			up := d.Eval(theta, nil)
			theta[i] = x - h
			slope := (up - d.Eval(theta, nil)) / (2 * h)
			theta[i] = x
			if !(math.Abs(grad[i]-slope) < 1e-6) {
				t.Errorf("%s: derivative %d is %v, want %v", src, i, grad[i], slope)
			}
		}
	}
}

func TestScaleRemarks(t *testing.T) {
	for src, want := range map[string]int{
		"f =~ x + y; f ~~ 1*f":     1,
		"f =~ 1*x + y; f ~~ 2*f":   1,
		"f =~ NA*x + y; f ~~ 1*f":  0,
		"f =~ x + y; f ~~ 0*f":     0,
		"f =~ 1*x + 1*y; f ~~ 1*f": 0,
		"f =~ x + y; x ~~ 1*x":     0,
		`efa("a")*f =~ x + y + z`:  0,
	} {
		if got := mustParse(t, src).Remarks(); len(got) != want || want == 1 && !strings.Contains(got[0], "NA*x") {
			t.Errorf("%s: got %q, want %d", src, got, want)
		}
	}
}

// series joins format applied to 1, ..., n.
func series(format, separator string, n int) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = fmt.Sprintf(format, i+1)
	}
	return strings.Join(parts, separator)
}

func TestLimits(t *testing.T) {
	// 1,000 observed variables give 2,000 parameters, and each ~~ line 500 more.
	largest := "f =~ " + series("x%d", "+", MaxObserved)
	for i := 995; i <= 1000; i++ {
		largest += fmt.Sprintf("\nx%d ~~ %s", i, series("x%d", "+", 500))
	}
	if m := mustParse(t, largest); m.Free != MaxFree || len(m.Observed) != MaxObserved {
		t.Errorf("got %d free parameters and %d variables", m.Free, len(m.Observed))
	}
	doubling := "y ~ d0*x"
	for i := range 64 {
		doubling += fmt.Sprintf("; d%d := d%d + d%d", i+1, i, i)
	}
	for _, c := range []struct{ src, want string }{
		{largest + "\nx1 ~~ x2", "5000 free parameters"},
		{largest + "\nf =~ y", "1000 observed"},
		{series("f%d =~ x", ";", MaxLatent+1), "1000 latent"},
		{"y ~ " + series("x%d", "+", 999), "free by default"},
		{series("y%d", "+", 20000) + "~" + series("x%d", "+", 20000), "terms"},
		{"y ~ " + strings.Repeat("(", 1e6), "nested"},
		{"y ~ " + strings.Repeat("-", 1e6), "nested"},
		{"y ~ " + strings.Repeat("c(", 1e6), "nested"},
		{"y ~ a*x; r := a" + strings.Repeat("^a", 1e6), "nested"},
		{"y ~ a*x; r := a" + strings.Repeat("+a", 1e6), "operands"},
		{doubling, "operands"},
		{"y ~ " + strings.Repeat("x", 1e6), "256 bytes"},
	} {
		if _, err := Parse(c.src); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.40s: got %v, want %q", c.src, err, c.want)
		}
	}
}

func BenchmarkParse(b *testing.B) {
	src := "f =~ " + series("x%d", " + ", MaxObserved)
	for b.Loop() {
		if _, err := Parse(src); err != nil {
			b.Fatal(err)
		}
	}
}

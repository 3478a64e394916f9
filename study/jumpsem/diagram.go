package jumpsem

import (
	"fmt"
	"slices"

	"mcstudy/fit/syntax"
	"mcstudy/study"
	"mcstudy/study/diagram"
	"mcstudy/study/figure"
	"mcstudy/study/report"
)

// mostDiagrams bounds the candidates that are drawn.
const mostDiagrams = 12

const diagramKey = "Ellipses are latent variables and boxes observed ones."

// pathDiagram draws a model's parameters with the given labels, leaving out
// those that are fixed at zero.
func pathDiagram(name, caption string, m *syntax.Model, label func(i int) string) study.Figure {
	g, names := &diagram.Graph{}, slices.Concat(m.Latent, m.Observed)
	for i, name := range names {
		g.Nodes = append(g.Nodes, diagram.Node{Name: name, Latent: i < len(m.Latent)})
	}
	for i, p := range m.Params {
		if p.Free == 0 && p.Value == 0 {
			continue
		}
		e := diagram.Edge{From: slices.Index(names, p.Lhs), To: slices.Index(names, p.Rhs), Label: label(i), Covariance: p.Op == syntax.Covariance, Fixed: p.Free == 0}
		if p.Op == syntax.Regression {
			e.From, e.To = e.To, e.From
		}
		g.Edges = append(g.Edges, e)
	}
	return study.Figure{Name: name, Caption: caption, DOT: g.WriteDOT, Draw: func() (figure.Drawing, error) { return g.Layout() }}
}

// diagrams returns those of the truth and of the candidates.
func (s *Study) diagrams() []study.Figure {
	truth := *s.source.model
	truth.Params = slices.Clone(truth.Params)
	var labels []string
	for i, p := range truth.Params {
		if labels = append(labels, p.Label); p.Free == 0 {
			labels[i] = report.Number(p.Value, -1).Text
		}
		if p.Value != 0 {
			truth.Params[i].Free = 1 // Dashes would say nothing where every value is given.
		}
	}
	figures := []study.Figure{pathDiagram("diagram-truth", "The truth. "+diagramKey+" Each variable also has a process of its own.", &truth, func(i int) string { return labels[i] })}

	for m, c := range s.lineup.candidates[:min(len(s.lineup.candidates), mostDiagrams)] {
		caption := fmt.Sprintf("%s. %s Dashed paths are fixed, and the θ are its %s.", c.name, diagramKey, report.Plural(c.model.Q(), "free parameter"))
		figures = append(figures, pathDiagram(fmt.Sprint("diagram-", m+1), caption, c.parsed, func(i int) string {
			if p := c.parsed.Params[i]; p.Free == 0 {
				return report.Number(p.Value, 4).Text
			}
			return fmt.Sprint("θ", c.parsed.Params[i].Free)
		}))
	}
	return figures
}

func (s *Study) figures(summary *study.Summary) []study.Figure {
	return slices.Concat(heatMaps(summary), []study.Figure{s.pathFigure()}, s.diagrams())
}

package timeline

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"strings"
	"time"

	"github.com/slipway-eks/slipway/internal/step"
)

//go:embed page.html
var page string

// WriteHTML writes one page that has no script and loads nothing.
func (c *Chart) WriteHTML(w io.Writer) error {
	share := func(from, to time.Time) string {
		return fmt.Sprintf("%.3f", 100*to.Sub(from).Seconds()/max(c.End.Sub(c.Start).Seconds(), 1))
	}
	t, err := template.New("page").Funcs(template.FuncMap{
		"share": share,
		"at":    func(t time.Time) string { return share(c.Start, t) },
		"took":  func(from, to time.Time) string { return Elapsed(to.Sub(from)) },
		"brief": func(elapsed string) string {
			if len(elapsed) > len("00s") {
				return strings.TrimSuffix(strings.TrimSuffix(strings.TrimSuffix(elapsed, "00s"), "00m"), "00h")
			}
			return elapsed
		},
		"label": step.Label,
		"ticks": c.ticks,
		"idle":  c.idle,
	}).Parse(page)
	if err != nil {
		return err
	}
	return t.Execute(w, c)
}

func (c *Chart) idle() string {
	var labels []string
	for _, l := range c.Lanes {
		if l.Idle {
			labels = append(labels, l.Label)
		}
	}
	return strings.Join(labels, ", ")
}

// ticks are at most a dozen round times.
func (c *Chart) ticks() []time.Time {
	whole := c.End.Sub(c.Start)
	every := (whole/12 + 24*time.Hour).Truncate(24 * time.Hour)
	for _, seconds := range []time.Duration{1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21600} {
		if whole <= 12*seconds*time.Second {
			every = seconds * time.Second
			break
		}
	}
	var ticks []time.Time
	for t := c.Start; !t.After(c.End); t = t.Add(every) {
		ticks = append(ticks, t)
	}
	return ticks
}

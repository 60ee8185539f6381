package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

func loadRows(path string) (rows []row, err error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return rows, json.Unmarshal(data, &rows)
}

// saveRows replaces the rows of one case and scale in a file of results.
func saveRows(path string, rows []row) error {
	all, err := loadRows(path)
	if err != nil {
		return err
	}
	all = slices.DeleteFunc(all, func(r row) bool { return r.Case == rows[0].Case && r.Scale == rows[0].Scale })
	data, err := json.MarshalIndent(append(all, rows...), "", " ")
	if err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o666)
}

// These lines of the page surround the table.
const (
	tableStart = "<!-- The benchmark writes from here. -->\n"
	tableEnd   = "<!-- The benchmark writes up to here. -->\n"
)

// publish writes a file of results into a page, and draws the chart beside it.
func publish(results, page string) error {
	rows, err := loadRows(results)
	if err != nil {
		return err
	}
	slices.SortStableFunc(rows, func(a, b row) int { return cmp.Or(cmp.Compare(a.Case, b.Case), cmp.Compare(a.Scale, b.Scale)) })
	text, err := os.ReadFile(page)
	if err != nil {
		return err
	}
	before, rest, _ := strings.Cut(string(text), tableStart)
	_, after, ok := strings.Cut(rest, tableEnd)
	if !ok || len(rows) == 0 {
		return fmt.Errorf("%s has no place for the table, or %s has no results", page, results)
	}
	return errors.Join(
		os.WriteFile(page, []byte(before+tableStart+markdownTable(rows)+tableEnd+after), 0o666),
		os.WriteFile(strings.TrimSuffix(page, filepath.Ext(page))+".svg", []byte(chart(rows)), 0o666))
}

func markdownTable(rows []row) string {
	var table strings.Builder
	table.WriteString("| Case | Scale | Contender | Wall s | CPU s | Peak MB | Ratio | Target |\n|---|--:|---|--:|--:|--:|--:|---|\n")
	for _, r := range rows {
		name, scale, ratio, target := r.Case, fmt.Sprint(r.Scale), "", ""
		if r.Ratio > 0 {
			name, scale, ratio = "", "", fmt.Sprintf("%.2f", r.Ratio)
		}
		if r.Target > 0 {
			if target = fmt.Sprint(r.Target); r.Ratio < r.Target {
				target += ", **missed**"
			}
		}
		fmt.Fprintf(&table, "| %s | %s | %s | %.2f | %.2f | %.0f | %s | %s |\n", name, scale, r.Contender, r.Wall, r.CPU, r.PeakMB, ratio, target)
	}
	return table.String()
}

// chart draws each ratio that has a target, at the usual scale or less, on a logarithmic axis.
func chart(rows []row) string {
	rows = slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return r.Scale > 1 || r.Target == 0 })
	const labels, top, pitch, doubling = 430, 46, 18, 56
	x := func(ratio float64) float64 { return labels + doubling*(math.Log2(min(max(ratio, 0.25), 64))+2) }
	bottom := top + pitch*len(rows)
	var svg strings.Builder
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="940" height="%d" font-family="sans-serif" font-size="12">
<rect width="100%%" height="100%%" fill="white"/>
<text x="%d" y="16" font-weight="bold">Peer's wall time over sheaf's. The tick is the target.</text>
`, bottom+10, labels)
	for ratio := 0.25; ratio <= 64; ratio *= 2 {
		fmt.Fprintf(&svg, `<path d="M%.0f %dV%d" stroke="#ddd"/><text x="%.0[1]f" y="%[4]d" text-anchor="middle">%gx</text>`+"\n",
			x(ratio), top-2, bottom, top-8, ratio)
	}
	for i, r := range rows {
		y, colour := top+pitch*i, "#2b7bb9"
		if r.Ratio < r.Target {
			colour = "#d9822b"
		}
		fmt.Fprintf(&svg, `<text x="%d" y="%d" text-anchor="end">%s: %s</text>`, labels-8, y+12, r.Case, r.Contender)
		fmt.Fprintf(&svg, `<path d="M%.1f %dH%.1f" stroke="%s" stroke-width="12"/>`, x(1), y+8, x(r.Ratio), colour)
		fmt.Fprintf(&svg, `<path d="M%.1f %dv16" stroke="black" stroke-width="2"/>`, x(r.Target), y)
		fmt.Fprintf(&svg, `<text x="%.1f" y="%d">%.1f</text>`+"\n", x(max(r.Ratio, r.Target, 1))+6, y+12, r.Ratio)
	}
	return svg.String() + "</svg>\n"
}

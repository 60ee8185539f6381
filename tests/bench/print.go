package main

import (
	"cmp"
	"fmt"
	"slices"
)

func printRows(rows []row) {
	for i, r := range rows {
		if i == 0 {
			fmt.Printf("%s (scale %g)\n", r.Case, r.Scale)
		}
		fmt.Printf("  %-28s %8.2f s wall %8.2f s CPU %7.0f MB", r.Contender, r.Wall, r.CPU, r.PeakMB)
		if r.Ratio > 0 {
			fmt.Printf(" %7.2fx", r.Ratio)
		}
		if r.Target > 0 {
			fmt.Printf(" (target %gx%s)", r.Target, map[bool]string{true: ", MISSED"}[r.Ratio < r.Target])
		}
		fmt.Println()
	}
}

// printRanking lists the comparisons that are nearest to their targets, or
// furthest below them: the ones to profile next.
func printRanking(rows []row) {
	rows = slices.DeleteFunc(rows, func(r row) bool { return r.Target == 0 })
	if len(rows) < 2 {
		return
	}
	slices.SortFunc(rows, func(a, b row) int { return cmp.Compare(a.Ratio/a.Target, b.Ratio/b.Target) })
	fmt.Println("\nWorst first, as a share of the target:")
	for _, r := range rows[:min(len(rows), 10)] {
		fmt.Printf("  %4.0f%%  %s: %s\n", 100*r.Ratio/r.Target, r.Case, r.Contender)
	}
}

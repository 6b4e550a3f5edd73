package fuzz

import (
	"iter"
	"math/rand/v2"
)

// tape records the choices that made a query, nested as the query is. Any tape
// replays to a valid query, and a missing choice is the simplest one, so a
// failure shrinks by cutting the tape.
type tape struct {
	choices []int
	parts   []*tape
}

// dice makes choices: at random while recording them, or from a tape.
type dice struct {
	random       *rand.Rand // nil in a replay
	tape         *tape
	choice, part int // how many of each the tape has given
}

// roll chooses from 0 to n-1. Callers make zero the simplest choice.
func (d *dice) roll(n int) int {
	if d.random != nil {
		d.tape.choices = append(d.tape.choices, d.random.IntN(n))
	}
	if d.choice++; d.choice > len(d.tape.choices) {
		return 0
	}
	return d.tape.choices[d.choice-1] % n
}

// oneIn is true once in n times.
func (d *dice) oneIn(n int) bool { return d.roll(n) == n-1 }

func pick[T any](d *dice, options ...T) T { return options[d.roll(len(options))] }

// nest gives build a part of the tape to itself.
func nest[T any](d *dice, build func() T) T {
	if d.part == len(d.tape.parts) {
		d.tape.parts = append(d.tape.parts, &tape{})
	}
	outer := *d
	outer.part++
	*d = dice{random: d.random, tape: d.tape.parts[d.part]}
	defer func() { *d = outer }()
	return build()
}

// simplify tries cuts, largest first, and keeps each that keep accepts.
func (t *tape) simplify(keep func() bool) {
	for again := true; again; {
		again = false
		before := *t
		for cut := range before.cuts() {
			if *t = cut; keep() {
				again = true
				break
			}
			*t = before
		}
	}
	for _, part := range t.parts {
		part.simplify(keep)
	}
}

func (t tape) cuts() iter.Seq[tape] {
	return func(yield func(tape) bool) {
		if !yield(tape{}) {
			return
		}
		for _, part := range t.parts {
			if !yield(*part) {
				return
			}
		}
		for i, choice := range t.choices {
			for _, simpler := range []int{0, choice - 1} {
				choices := append([]int(nil), t.choices...)
				if choices[i] = simpler; choice > 0 && !yield(tape{choices, t.parts}) {
					return
				}
			}
		}
	}
}

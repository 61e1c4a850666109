package interp_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
)

var (
	signedTypes  = []string{"int", "int8", "int16", "int32", "int64"}
	integerTypes = slices.Concat(signedTypes, []string{"uint", "uint8", "uint16", "uint32", "uint64", "uintptr", "Small"})
	floatTypes   = []string{"float32", "float64"}
	numberTypes  = slices.Concat(integerTypes, floatTypes)
)

const generatedPrelude = `package main

import "fmt"

type Small int16

func (s Small) Get() int { return int(s) * 3 }

type Box[T any] struct {
	v    T
	pair [2]T
}

func (b Box[T]) With(v T) Box[T] { b.pair[0], b.v = b.v, v; return b }
func (b *Box[T]) Set(v T)        { b.pair[1], b.v = b.v, v }
func (b Box[T]) Get() int        { return len(fmt.Sprint(b.v)) }

type Getter interface{ Get() int }

func second[T any](_, b T) T { return b }

func try(name string, f func()) {
	fmt.Println("#", name)
	defer func() { fmt.Println(recover()) }()
	f()
}
`

// A generator writes random functions whose output the language defines. Expressions have no effects
// and can't panic, so their order doesn't matter; whatever can panic is a statement of its own.
type generator struct {
	*rand.Rand
	types  []string // of which the function has variables
	memory bool     // it may use memory and calls, which the interpreter runs differently from plain arithmetic
	loops  []string // the labels in reach
	labels int
}

// generateProgram gives a program that runs each of its functions, by name.
func generateProgram(seed uint64, count int) (program string, functions map[string]string) {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
	functions = map[string]string{}
	var text, calls strings.Builder
	for i := range count {
		name := fmt.Sprint("f", i)
		g.memory = i%2 == 1
		functions[name] = g.function(name)
		text.WriteString(functions[name])
		fmt.Fprintf(&calls, "try(%q, %[1]s)\n", name)
	}
	return generatedPrelude + text.String() + "func main() {\n" + calls.String() + "}\n", functions
}

func (g *generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

// among picks one of the function's types that is in set.
func (g *generator) among(set []string) string {
	for {
		if t := g.pick(g.types...); slices.Contains(set, t) {
			return t
		}
	}
}

func (g *generator) function(name string) string {
	g.types = []string{"int", "bool", "string", g.pick(floatTypes...), g.pick(integerTypes...), g.pick(integerTypes...), g.pick(numberTypes...)}
	slices.Sort(g.types)
	g.types = slices.Compact(g.types)
	var body, shown strings.Builder
	for _, t := range g.types {
		declare, show := "var a_T, b_T, c_T «T» = «k», «k», «k»\n", "fmt.Println(a_T, b_T, c_T)\n"
		if g.memory {
			declare += "s_T, r_T, m_T, x_T, p_T := []«T»{«k», «k», «k»}, [4]«T»{1: «k»}, map[uint8]«T»{}, Box[«T»]{}, &a_T\n"
			show += "fmt.Println(s_T, r_T, m_T, x_T, *p_T)\n"
		}
		body.WriteString(g.expand(declare, t, 0))
		shown.WriteString(g.expand(show, t, 0))
	}
	for range 8 {
		body.WriteString(g.statement(2))
	}
	return fmt.Sprintf("\nfunc %s() {\n%s%s}\n", name, &body, &shown)
}

// expand fills the holes of a template, in which T is the type t.
func (g *generator) expand(template, t string, depth int) string {
	var text strings.Builder
	template = strings.ReplaceAll(template, "_T", "_"+t)
	for {
		before, rest, found := strings.Cut(template, "«")
		text.WriteString(before)
		if !found {
			return text.String()
		}
		var hole string
		hole, template, _ = strings.Cut(rest, "»")
		text.WriteString(g.fill(hole, t, depth))
	}
}

func (g *generator) fill(hole, t string, depth int) string {
	switch hole {
	case "T":
		return t
	case "k":
		return g.constant(t)
	case "v":
		return g.pick("a_", "b_", "c_") + t
	case "e": // never constant, so that the compiler can't refuse an overflow
		return g.expression(t, depth)
	case "e or k":
		return g.fill(g.pick("e", "e", "k"), t, depth)
	case "place":
		if g.memory && g.IntN(2) == 0 {
			return g.expand(g.pick("s_T[uint(«integer»)%3]", "r_T[«integer»&3]", "m_T[uint8(«integer»)%4]", "x_T.v", "x_T.pair[«integer»&1]", "(*p_T)"), t, 0)
		}
		return g.fill("v", t, 0)
	case "integer":
		return g.expression(g.among(integerTypes), depth)
	case "count":
		return g.expand(g.pick("(«integer» & 7)", "(«integer» & 127)", "uint64(«integer»)", fmt.Sprint(g.IntN(70))), t, depth)
	case "bool":
		return g.expression("bool", depth)
	case "block":
		var block string
		for range 1 + g.IntN(3) {
			block += g.statement(depth - 1)
		}
		return block
	case "body": // of a function literal, which can't leave the loops around it
		loops := g.loops
		defer func() { g.loops = loops }()
		g.loops = nil
		return g.fill("block", t, depth)
	}
	return g.pick(strings.Fields(hole)...) // any other hole lists its choices
}

func (g *generator) constant(t string) string {
	switch t {
	case "bool":
		return g.pick("true", "false")
	case "string":
		return g.pick(`""`, `"a"`, `"go"`, `"é世"`, `"\xff"`)
	case "float32", "float64":
		return g.pick("1", "-1", "0.1", "2.5", "-7.75", "1e-40", "3e38", "16777217", fmt.Sprint(g.NormFloat64()*50))
	}
	bits := 64
	if t == "Small" {
		bits = 16
	} else {
		_, _ = fmt.Sscan(strings.TrimLeft(t, "uint"), &bits) // int, uint and uintptr stay at 64
	}
	pattern := []uint64{0, math.MaxUint64, 1 << 63, 1<<63 - 1, g.Uint64(), g.Uint64(), g.Uint64N(10) << (64 - bits)}[g.IntN(7)]
	if t[0] == 'u' {
		return fmt.Sprint(pattern >> (64 - bits))
	}
	return fmt.Sprint(int64(pattern) >> (64 - bits))
}

func (g *generator) expression(t string, depth int) string {
	if depth <= 0 || g.IntN(6) == 0 {
		if g.IntN(3) == 0 {
			return g.fill("place", t, 0)
		}
		return g.fill("v", t, 0)
	}
	var forms []string
	switch {
	case t == "bool":
		if g.IntN(3) > 0 {
			return g.expand("(«e» «== != < <= > >=» «e or k»)", g.among(append([]string{"string"}, numberTypes...)), depth-1)
		}
		forms = []string{"(«e» «&& || == !=» «e»)", "(!«e»)"}
	case t == "string":
		forms = []string{"(«k» + «e»)", "min(«e», «e or k»)", "string(rune(«integer»))"}
	case slices.Contains(floatTypes, t): // the conversions forbid fused operations
		forms = []string{"«T»(«e» «+ - * /» «e or k»)", "«T»(«k» «+ - * /» «e»)", "(-«e»)", "«T»(«integer»)", "«min max»(«e», «e or k»)"}
	default:
		forms = []string{
			"(«e» «+ - * & | ^ &^» «e or k»)", "(«e or k» «+ - * & | ^ &^» «e»)", "(«e or k» «/ %» («e» | 1))", "(«e» «/ %» «1 2 3 8 127»)",
			"(«e» «<< >>» «count»)", "(«T»(«k») «<< >>» uint8(«integer»))", "(«- ^ +»«e»)", "«T»(«integer»)", "«min max»(«e», «e or k»)", "(«e» + «T»(len(a_string)))",
		}
	}
	if g.memory {
		forms = append(forms, "second(«e», «e»)", "x_T.With(«e»)«.v .pair[0]»", "any(«e»).(«T»)", "func() «T» { return «e» }()")
	}
	return g.expand(g.pick(forms...), t, depth-1)
}

func (g *generator) statement(depth int) string {
	if depth > 0 && g.IntN(3) > 0 {
		return g.compound(depth) + "\n"
	}
	t := g.pick(g.types...)
	forms := []string{"«place» = «e»", "«place» = «e»", "a_T, b_T, c_T = «v», «e», «v»"}
	if slices.Contains(integerTypes, t) {
		forms = append(forms, "«place» «+= -= *= ^= |= &= &^=» «e or k»", "«place» «<<= >>=» «count»", "«place»«++ --»")
	}
	if slices.Contains(numberTypes, t) { // a float converts only where it fits
		forms = append(forms, "if f := "+g.expression(g.among(floatTypes), 1)+"; f >= 0 && f < 127 { «place» = «T»(f) }")
	}
	if len(g.loops) > 0 {
		forms = append(forms, "if «bool» { «break continue» "+g.pick(g.loops...)+" }")
	}
	if g.memory {
		forms = append(forms,
			"s_T = append(s_T[1:len(s_T):len(s_T)], «e», «e»)", "copy(s_T«[1:] [:]», «s_T r_T»«[1:] [:]»)", "s_T = r_T[«0 1»:]",
			"delete(m_T, uint8(«integer»)%4)", "«v», a_bool = m_T[uint8(«integer»)%4]", "p_T = &«b_T s_T[1] r_T[2] x_T.v x_T.pair[1]»",
			"x_T.Set(«e»)", "x_T = x_T.With(«e»)", "r_T = [4]«T»{r_T[3], r_T[0], «e»}", "x_T = Box[«T»]{x_T.pair[1], [2]«T»{x_T.v, «e»}}",
			"s_T[0], s_T[2] = s_T[2], «e»", "b_bool = «x_T any(x_T)» == x_T.With(«e»)", "defer fmt.Println(«e», r_T)",
			"{ var g Getter = «x_T &x_T Small(a_int)»; get := «g x_T».Get; x_T.Set(«e»); a_int += g.Get() - get() }",
			"for i, r := range a_string { b_int += i * int(r) }", "c_string = string([]«byte rune»(b_string))[len(b_string)/2:]",
			"for i, v := range «r_T &r_T r_T[:]» { r_T[3-i] = «e»; «v» = v }",
		)
	}
	return g.expand(g.pick(forms...), t, 1+g.IntN(3)) + "\n"
}

func (g *generator) compound(depth int) string {
	if g.IntN(3) == 0 {
		g.labels++
		label := fmt.Sprint("L", g.labels)
		g.loops = append(g.loops, label)
		defer func() { g.loops = g.loops[:len(g.loops)-1] }()
		header := g.pick("i := range 3", "i := 4; i > 0; i--", "i := range uint8(«integer») % 5")
		return g.expand(label+": for "+header+" {\nc_int += int(i)\n«block»if «bool» { «break continue» "+label+" }\n«block»}", "int", depth)
	}
	forms := []string{
		"if «bool» {\n«block»}", "if «bool» {\n«block»} else {\n«block»}",
		"switch «integer» & 3 {\ncase 0:\n«block»fallthrough\ncase 1, 2:\n«block»default:\n«block»}",
		"switch {\ncase «bool»:\n«block»case «bool»:\nif «bool» { break }\n«block»}",
	}
	if g.memory {
		risk := g.pick("«v» = s_T[int8(«integer»)%5]", "c_int /= int(«integer» & 1)", "c_int <<= int8(«integer»)", "if «bool» { panic(«e») }",
			"«v» = any(«integer»).(«T»)", "_ = a_string[uint8(«integer»)%4:]", "if p := p_T; «bool» { p = nil; «v» = *p }")
		forms = append(forms,
			"func() {\ndefer func() {\nfmt.Println(recover())\n«body»}()\n«body»"+risk+"\n«body»}()",
			"{\nvar fs []func()\nfor i := 0; i < 2; i++ {\nfs = append(fs, func() {\ni++\nb_int += i\n«body»})\n}\nfs[1]()\nfs[0]()\nfs[1]()\n}",
			"switch v := []any{«e», «integer», x_T, nil}[«integer»&3].(type) {\ncase «T»:\n«v» = v\ncase Getter:\na_int = v.Get()\ndefault:\n«block»}",
		)
	}
	return g.expand(g.pick(forms...), g.pick(g.types...), depth)
}

package cells

import (
	"fmt"
	"go/token"
	"maps"
	"slices"
	"strings"
)

// notes names what will go on using a definition that the cell replaces.
func (c *cell) notes() (notes []string) {
	for _, name := range slices.Sorted(maps.Keys(c.own)) {
		now, old := c.own[name], c.earlier(name)
		if old == nil || old == now || old.kind == token.CONST && old.value == now.value {
			continue
		}
		var users []string
		for _, d := range c.all() {
			if c.own[d.name] == nil && d.mentions[name] == old.id {
				users = append(users, d.name)
			}
		}
		if users == nil {
			continue
		}
		change := "has changed"
		if old.kind == now.kind && (old.kind == token.VAR || old.kind == token.FUNC) {
			change = "has a new type"
		}
		verb, pronoun := "keep", "them"
		if len(users) == 1 {
			verb, pronoun = "keeps", "it"
		}
		notes = append(notes, fmt.Sprintf("note: %s %s; %s %s the earlier %[1]s until you define %[5]s again", name, change, inWords(users), verb, pronoun))
	}
	return notes
}

func inWords(names []string) string {
	const most = 12
	slices.Sort(names)
	if len(names) > most {
		names = append(names[:most-1:most-1], fmt.Sprint(len(names)-most+1, " more"))
	}
	if last := len(names) - 1; last > 0 {
		return strings.Join(names[:last], ", ") + " and " + names[last]
	}
	return names[0]
}

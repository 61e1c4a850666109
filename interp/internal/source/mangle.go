package source

import "strings"

// Mark is a letter that nobody types. It joins a user's name to whatever tells one meaning of that
// name from the others. A name that starts with it is the interpreter's own.
const Mark = "ǃ"

// Unmangle gives the name that the user wrote.
func Unmangle(name string) string {
	name, _, _ = strings.Cut(name, Mark)
	return name
}

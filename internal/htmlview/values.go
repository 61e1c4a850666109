package htmlview

// Grid gives the HTML of a table of numbers under a heading. Its first row and column are labels.
func Grid(title, detail string, rows [][]string) string {
	return string(execute("report", []Block{Heading(title, detail), execute("grid", rows)}))
}

// Progress gives the HTML of a bar that has come done steps of total, with text beside it.
func Progress(done, total int, text string) string {
	bar := execute("progress", fields{"Width": percent(done, total), "Color": Blue, "Text": text})
	return string(execute("report", []Block{bar}))
}

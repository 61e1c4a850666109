// User types pass as host interfaces and come back.
package main

import (
	"container/heap"
	"fmt"
	"io"
	"os"
	"sort"
	"strings"
)

type queue []int

func (q queue) Len() int           { return len(q) }
func (q queue) Less(i, j int) bool { return q[i] < q[j] }
func (q queue) Swap(i, j int)      { q[i], q[j] = q[j], q[i] }
func (q *queue) Push(x any)        { *q = append(*q, x.(int)) }
func (q *queue) Pop() any          { x := (*q)[len(*q)-1]; *q = (*q)[:len(*q)-1]; return x }

type upper struct{ io.Writer }

func (u upper) Write(p []byte) (int, error) {
	return u.Writer.Write([]byte(strings.ToUpper(string(p))))
}

func main() {
	q := queue{3, 1, 2}
	sort.Sort(sort.Reverse(q))
	fmt.Println(q)
	heap.Init(&q)
	heap.Push(&q, 0)
	fmt.Println(heap.Pop(&q), heap.Pop(&q))
	var w io.Writer = upper{os.Stdout}
	fmt.Fprintln(w, "hello")
	fmt.Printf("%T %v\n", w, w == io.Writer(upper{os.Stdout}))
}

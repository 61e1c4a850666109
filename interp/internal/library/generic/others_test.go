package generic_test

import (
	"crypto/hkdf"
	"crypto/pbkdf2"
	"crypto/sha256"
	"crypto/sha3"
	"database/sql"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"io/fs"
	"math/rand/v2"
	"reflect"
	"runtime"
	"sync"
	"testing"
	"time"
	"unique"

	"pgregory.net/rapid"

	ouratomic "github.com/gorepl/gorepl/interp/internal/library/generic/atomic"
	ourerrors "github.com/gorepl/gorepl/interp/internal/library/generic/errors"
	ourhkdf "github.com/gorepl/gorepl/interp/internal/library/generic/hkdf"
	ourmaphash "github.com/gorepl/gorepl/interp/internal/library/generic/maphash"
	ourpbkdf2 "github.com/gorepl/gorepl/interp/internal/library/generic/pbkdf2"
	ourrand "github.com/gorepl/gorepl/interp/internal/library/generic/rand"
	ourreflect "github.com/gorepl/gorepl/interp/internal/library/generic/reflect"
	ourruntime "github.com/gorepl/gorepl/interp/internal/library/generic/runtime"
	oursql "github.com/gorepl/gorepl/interp/internal/library/generic/sql"
	oursync "github.com/gorepl/gorepl/interp/internal/library/generic/sync"
	ourunique "github.com/gorepl/gorepl/interp/internal/library/generic/unique"
	ourweak "github.com/gorepl/gorepl/interp/internal/library/generic/weak"
)

func TestOnce(t *testing.T) {
	for _, fails := range []bool{false, true} {
		run := func(once func(func() int) func() int, twice func(func() (int, string)) func() (int, string)) func() any {
			calls := 0
			count := func() int {
				if calls++; fails {
					panic(calls)
				}
				return calls
			}
			f, g := once(count), twice(func() (int, string) { return count(), "second" })
			first, second := func() any { return f() }, func() any { return both(g()) }
			return func() any { return []any{outcome(first), outcome(second), outcome(first), outcome(second), calls} }
		}
		same(t, "Once", run(oursync.OnceValue, oursync.OnceValues), run(sync.OnceValue, sync.OnceValues))
	}
}

func TestAtomicPointer(t *testing.T) {
	var p ouratomic.Pointer[int]
	zero := new(0)
	if p.Load() != nil || p.CompareAndSwap(zero, nil) || p.Swap(zero) != nil || p.Load() != zero {
		t.Fatal("wrong from nil")
	}
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			for added := 0; added < 1000; {
				if old := p.Load(); p.CompareAndSwap(old, new(*old+1)) {
					added++
				}
			}
		})
	}
	group.Wait()
	if got := *p.Swap(zero); got != 4000 {
		t.Errorf("counted to %d", got)
	}
	if p.Store(nil); p.Load() != nil {
		t.Error("nil was not stored")
	}
}

type timeout interface {
	error
	Timeout() bool
}

func TestAsType(t *testing.T) {
	path := &fs.PathError{Op: "open", Err: io.EOF}
	for _, err := range []error{nil, io.EOF, path, fmt.Errorf("a: %w", errors.Join(io.EOF, path))} {
		same(t, "pointer", func() any { return both(ourerrors.AsType[*fs.PathError](err)) },
			func() any { return both(errors.AsType[*fs.PathError](err)) })
		same(t, "interface", func() any { return both(ourerrors.AsType[timeout](err)) },
			func() any { return both(errors.AsType[timeout](err)) })
	}
}

func TestRandN(t *testing.T) {
	seen := map[time.Duration]bool{}
	for range 1000 {
		seen[ourrand.N(3*time.Nanosecond)] = true
	}
	if len(seen) != 3 || !seen[0] || !seen[1] || !seen[2] {
		t.Errorf("drew %v", seen)
	}
	for _, n := range []int8{1, 0, -1} {
		same(t, "N", func() any { return ourrand.N(n) }, func() any { return rand.N(n) })
	}
}

func checkReflect[T any](t *testing.T) {
	if got, want := ourreflect.TypeFor[T](), reflect.TypeFor[T](); got != want {
		t.Errorf("TypeFor: got %v, want %v", got, want)
	}
	fields := reflect.ValueOf(struct {
		Int       int
		Nil, Err  error
		Any, None any
		hidden    int
	}{Int: 1, Err: io.EOF, Any: 2, hidden: 3})
	values := []reflect.Value{{}, reflect.ValueOf(io.EOF), reflect.ValueOf(time.Second)}
	for _, field := range fields.Fields() {
		values = append(values, field)
	}
	for _, v := range values {
		same(t, "TypeAssert", func() any { return both(ourreflect.TypeAssert[T](v)) },
			func() any { return both(reflect.TypeAssert[T](v)) })
	}
}

func TestReflect(t *testing.T) {
	checkReflect[int](t)
	checkReflect[any](t)
	checkReflect[error](t)
	checkReflect[fmt.Stringer](t)
}

func checkNull[T any](t *testing.T) {
	var got oursql.Null[T]
	var want sql.Null[T]
	for _, value := range []any{int64(7), nil, "12", "word", []byte("300"), 1.5, true, time.Unix(0, 0).UTC(), nil} {
		same(t, fmt.Sprintf("%T from %#v", want, value),
			func() any { return fmt.Sprint(got.Scan(value), got, fmt.Sprint(got.Value())) },
			func() any { return fmt.Sprint(want.Scan(value), want, fmt.Sprint(want.Value())) })
	}
}

func TestNull(t *testing.T) {
	checkNull[int8](t)
	checkNull[word](t)
	checkNull[string](t)
	checkNull[[]byte](t)
	checkNull[any](t)
	checkNull[time.Time](t)
	checkNull[record](t)
	checkNull[sql.NullInt64](t)
}

func TestUniqueAndMaphash(t *testing.T) {
	seed := maphash.MakeSeed()
	written := func(write func(*maphash.Hash, any), v any) uint64 {
		var h maphash.Hash
		h.SetSeed(seed)
		write(&h, v)
		return h.Sum64()
	}
	rapid.Check(t, func(t *rapid.T) {
		a, b := mixed.Draw(t, "a"), mixed.Draw(t, "b")
		same(t, "unique", func() any { return both(ourunique.Make(a) == ourunique.Make(b), ourunique.Make(a).Value()) },
			func() any { return both(unique.Make(a) == unique.Make(b), unique.Make(a).Value()) })
		same(t, "Comparable", func() any { return ourmaphash.Comparable(seed, a) == ourmaphash.Comparable(seed, b) },
			func() any { return maphash.Comparable(seed, a) == maphash.Comparable(seed, b) })
		same(t, "WriteComparable", func() any { return written(ourmaphash.WriteComparable, a) == written(ourmaphash.WriteComparable, b) },
			func() any { return written(maphash.WriteComparable, a) == written(maphash.WriteComparable, b) })
	})
}

func TestWeakAndCleanup(t *testing.T) {
	target := &record{name: "target"}
	pointer, cleaned := ourweak.Make(target), make(chan string, 2)
	ourruntime.AddCleanup(target, func(s string) { cleaned <- s }, "stopped").Stop()
	ourruntime.AddCleanup(target, func(s string) { cleaned <- s }, "kept")
	runtime.GC()
	if pointer.Value() != target || pointer != ourweak.Make(target) || len(cleaned) > 0 {
		t.Fatal("the target was lost while in use")
	}
	for _, p := range []*record{nil, target} {
		same(t, "AddCleanup", func() any { return ourruntime.AddCleanup(p, func(*record) {}, p) },
			func() any { return runtime.AddCleanup(p, func(*record) {}, p) })
	}

	runtime.GC()
	if got := <-cleaned; got != "kept" || pointer.Value() != nil {
		t.Errorf("after collection: cleanup %q, target %v", got, pointer.Value())
	}
	if none := ourweak.Make[int](nil); none != (ourweak.Pointer[int]{}) || none.Value() != nil {
		t.Error("nil has a target")
	}
}

func TestKeyDerivation(t *testing.T) {
	secret, salt := []byte("secret"), []byte("salt")
	text := func(key []byte, err error) any { return fmt.Sprintf("%x %v", key, err) }
	same(t, "Extract", func() any { return text(ourhkdf.Extract(sha3.New256, secret, salt)) },
		func() any { return text(hkdf.Extract(sha3.New256, secret, salt)) })
	for _, n := range []int{0, 40, 9000} {
		same(t, "Expand", func() any { return text(ourhkdf.Expand(sha256.New, secret, "info", n)) },
			func() any { return text(hkdf.Expand(sha256.New, secret, "info", n)) })
		same(t, "hkdf.Key", func() any { return text(ourhkdf.Key(sha3.New256, secret, salt, "info", n)) },
			func() any { return text(hkdf.Key(sha3.New256, secret, salt, "info", n)) })
		same(t, "pbkdf2.Key", func() any { return text(ourpbkdf2.Key(sha256.New, "password", salt, 3, n)) },
			func() any { return text(pbkdf2.Key(sha256.New, "password", salt, 3, n)) })
	}
}

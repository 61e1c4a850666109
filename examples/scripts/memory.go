//go:build ignore

// Memory is taken, cached and reclaimed. This needs no GPU and no data:
//
//	gorepl examples/scripts/memory.go

fmt.Println("Taken: two tensors of 64 MiB. Mul wrote its result over that of Add.")
x := tensor.Ones(4096, 4096)
y := x.Add(1).Mul(2)

// %% When a cell ends, what nothing reaches any more goes back in the pool.
memory_status()

fmt.Println("\nCached: free put", free(x, y), "back in the pool, which keeps it for the next tensor.")
memory_status()

fmt.Println("\nReclaimed:", reclaim(), "went back to the system.")
memory_status()

package driver

import (
	"os"

	"github.com/ebitengine/purego"
)

// Linking purego makes Go start its threads through glibc, which reserves a 64 MiB arena for each.
// Virtual memory then climbs like a leak. Go hardly calls malloc, so one arena is enough.
func init() {
	const arenaMax = -8 // M_ARENA_MAX
	if os.Getenv("MALLOC_ARENA_MAX") != "" {
		return
	}
	address, err := purego.Dlsym(purego.RTLD_DEFAULT, "mallopt")
	if err != nil {
		return // not glibc
	}
	var mallopt func(option, value int32) int32
	purego.RegisterFunc(&mallopt, address)
	mallopt(arenaMax, 1)
}

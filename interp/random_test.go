package interp_test

import (
	"flag"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the first seed of the random programs and cells")
	seeds     = flag.Uint64("seeds", 1, "how many seeds to try")
)

func TestRandomProgramsAgreeWithGo(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			program, functions := generateProgram(seed, 30)
			want, err := exec.Command(compile(t, map[string]string{"random": program})["random"]).Output()
			if err != nil {
				t.Fatal(err)
			}
			path := filepath.Join(t.TempDir(), "random.go")
			writeFile(t, path, program)
			got, err := interpreted(t.Context(), t, path).CombinedOutput()
			if err != nil {
				t.Fatalf("%v\n%s", err, got[max(0, len(got)-2000):])
			}
			ours, theirs := outputByFunction(got), outputByFunction(want)
			for name, source := range functions {
				if ours[name] != theirs[name] || theirs[name] == "" {
					t.Errorf("%s\ngave:\n%s\ncompiled, it gives:\n%s", source, ours[name], theirs[name])
				}
			}
		})
	}
}

func outputByFunction(output []byte) map[string]string {
	parts := map[string]string{}
	for part := range strings.SplitSeq("\n"+string(output), "\n# ") {
		name, text, _ := strings.Cut(part, "\n")
		parts[name] = text
	}
	return parts
}

package std

import (
	"flag"
	"net/http"
	"reflect"
	"strings"
	"testing"
)

func TestLinkingAddsNoFlagsOrHandlers(t *testing.T) {
	flag.VisitAll(func(f *flag.Flag) {
		if !strings.HasPrefix(f.Name, "test.") {
			t.Errorf("some package has added the flag -%s", f.Name)
		}
	})
	if !reflect.DeepEqual(http.DefaultServeMux, new(http.ServeMux)) {
		t.Error("some package has added an HTTP handler")
	}
}

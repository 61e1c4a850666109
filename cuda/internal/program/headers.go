package program

import (
	_ "embed"
	"strings"
)

const (
	preludeName  = "gorepl_prelude.h"
	standardName = "gorepl_standard.h"
)

var (
	//go:embed prelude.cuh
	prelude string
	//go:embed standard.cuh
	standard string
)

// headers stands in for those of the host, which NVRTC can't read. It has their device functions
// built in, so only types and constants are missing.
var headers = func() map[string]string {
	all := map[string]string{preludeName: prelude, standardName: standard}
	for name := range strings.FieldsSeq(`
		assert.h float.h inttypes.h limits.h math.h stdbool.h stddef.h stdint.h stdio.h stdlib.h string.h time.h
		cassert cfloat cinttypes climits cmath cstddef cstdint cstdio cstdlib cstring ctime
		algorithm chrono fstream iomanip iostream limits numeric random string vector sys/time.h unistd.h
		cuda.h cuda_runtime.h cuda_runtime_api.h device_functions.h device_launch_parameters.h`) {
		all[name] = "#include <" + standardName + ">\n"
	}
	return all
}()

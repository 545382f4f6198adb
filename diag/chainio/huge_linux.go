package chainio

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// preferHugePages asks for huge pages under a large new array, as NumPy does.
// Faulting in small ones takes longer than reading the file.
func preferHugePages(x []float64) {
	if len(x) < 4<<20/8 {
		return
	}
	start := unsafe.Pointer(&x[0])
	skip := -uintptr(start) & uintptr(os.Getpagesize()-1)
	_ = unix.Madvise(unsafe.Slice((*byte)(start), 8*len(x))[skip:], unix.MADV_HUGEPAGE) // mere advice
}

package chainio

import (
	"encoding/binary"
	"math"
)

// This file encodes the few structures of HDF5 that a NetCDF-4 file needs: no
// B-trees, chunks or checksums. Go's HDF5 libraries need cgo. The names are
// those of the HDF5 File Format Specification, version 3.0.

const (
	superblockSize   = 96
	undefinedAddress = math.MaxUint64
	minHeapSize      = 4096
	maxLinks         = math.MaxUint16 - 2 // an object header counts its messages in 16 bits
)

// The types of header messages.
const (
	dataspaceMessage = 1
	linkInfoMessage  = 2
	datatypeMessage  = 3
	fillValueMessage = 5
	linkMessage      = 6
	layoutMessage    = 8
	groupInfoMessage = 10
	attributeMessage = 12
)

// Datatypes: class and version, flags, size, and properties.
var (
	float64Type    = pack([]byte{0x11, 0x20, 63, 0}, uint32(8), uint16(0), uint16(64), []byte{52, 11, 0, 52}, uint32(1023))
	int64Type      = pack([]byte{0x10, 8, 0, 0}, uint32(8), uint16(0), uint16(64))
	int8Type       = pack([]byte{0x10, 8, 0, 0}, uint32(1), uint16(0), uint16(8))
	referencesType = pack([]byte{0x19, 0, 0, 0}, uint32(16), []byte{0x17, 0, 0, 0}, uint32(8))
)

// pack joins values of fixed size, little-endian.
func pack(values ...any) []byte {
	var b []byte
	for _, v := range values {
		b, _ = binary.Append(b, binary.LittleEndian, v) // fails only on other types
	}
	return b
}

func pad(b []byte) []byte { return append(b[:len(b):len(b)], make([]byte, -len(b)&7)...) }

func superblock(root, size uint64) []byte {
	return pack([]byte("\x89HDF\r\n\x1a\n"), []byte{0, 0, 0, 0, 0, 8, 8, 0}, uint16(4), uint16(16), uint32(0),
		[]uint64{0, undefinedAddress, size, undefinedAddress}, []uint64{0, root, 0, 0, 0})
}

func message(kind uint16, data []byte) []byte {
	data = pad(data)
	return pack(kind, uint16(len(data)), uint32(0), data)
}

func objectHeader(messages [][]byte) []byte {
	var body []byte
	for _, m := range messages {
		body = append(body, m...)
	}
	return pack([]byte{1, 0}, uint16(len(messages)), uint32(1), uint32(len(body)), uint32(0), body)
}

func dataspace(shape ...int) []byte {
	b := []byte{1, byte(len(shape)), 0, 0, 0, 0, 0, 0}
	for _, n := range shape {
		b = binary.LittleEndian.AppendUint64(b, uint64(n))
	}
	return b
}

func attribute(name string, datatype, space, data []byte) []byte {
	return message(attributeMessage, pack([]byte{1, 0}, uint16(len(name)+1), uint16(len(datatype)), uint16(len(space)),
		pad([]byte(name+"\x00")), pad(datatype), pad(space), data))
}

func textAttribute(name, text string) []byte {
	return attribute(name, pack([]byte{0x13, 0, 0, 0}, uint32(len(text)+1)), dataspace(), []byte(text+"\x00"))
}

// dimensionList points each axis at an object of a global heap, from 0.
func dimensionList(heap uint64, objects []int) []byte {
	var data []byte
	for _, i := range objects {
		data = append(data, pack(uint32(1), heap, uint32(i+1))...)
	}
	return attribute("DIMENSION_LIST", referencesType, dataspace(len(objects)), data)
}

func datasetHeader(datatype []byte, shape []int, address, size uint64, attributes ...[]byte) []byte {
	return objectHeader(append([][]byte{
		message(dataspaceMessage, dataspace(shape...)),
		message(datatypeMessage, datatype),
		message(fillValueMessage, []byte{2, 1, 2, 0}),
		message(layoutMessage, pack([]byte{3, 1}, address, size)),
	}, attributes...))
}

func link(name string, address uint64) []byte {
	const twoByteLength, hasCharset, utf8 = 0x01, 0x10, 1
	return message(linkMessage, pack([]byte{1, twoByteLength | hasCharset, utf8}, uint16(len(name)), []byte(name), address))
}

func groupHeader(links [][]byte) []byte {
	return objectHeader(append([][]byte{
		message(linkInfoMessage, pack([]byte{0, 0}, []uint64{undefinedAddress, undefinedAddress})),
		message(groupInfoMessage, []byte{0, 0}),
	}, links...))
}

// globalHeap holds the addresses of objects, and then its free space.
func globalHeap(addresses []uint64) []byte {
	size := max(minHeapSize, 16+24*len(addresses)+16)
	b := pack([]byte("GCOL\x01\x00\x00\x00"), uint64(size))
	for i, address := range addresses {
		b = append(b, pack(uint16(i+1), uint16(0), uint32(0), uint64(8), address)...)
	}
	b = append(b, pack(uint64(0), uint64(size-len(b)))...)
	return append(b, make([]byte, size-len(b))...)
}

package kernels

import "unsafe"

func supportedLevel() int                         { return levelNone }
func unpackPlanFor(lane, bits int) unsafe.Pointer { return nil }
func unpackSIMD(lane, rows int, dst, packed unsafe.Pointer, bits int, plan unsafe.Pointer) (done int) {
	return
}
func unpackWhereSIMD(lane, rows int, dst unsafe.Pointer, room int, mask, packed unsafe.Pointer, bits int, plan unsafe.Pointer) (done int, count int) {
	return
}
func packedInRangeSIMD(lane, rows int, mask, packed unsafe.Pointer, bits int, plan unsafe.Pointer, lo, span uint64) (done int) {
	return
}
func inRangeSIMD(lane, rows int, mask, src unsafe.Pointer, lo, span uint64) (done int)        { return }
func floatsInRangeSIMD(rows int, mask, src unsafe.Pointer, lo, hi, keepNaN uint64) (done int) { return }
func compareSIMD(lane, less, rows int, mask, a, b unsafe.Pointer, invert uint64) (done int)   { return }
func compareFloatsSIMD(less, rows int, mask, a, b unsafe.Pointer, invert uint64) (done int)   { return }
func changesSIMD(lane, rows int, mask, src unsafe.Pointer) (done int)                         { return }
func matchBytesSIMD(rows int, mask, text unsafe.Pointer, a, b, c, d uint64) (done int)        { return }
func inBitmapSIMD(lane, tiny, rows int, mask, src, bitmap unsafe.Pointer, offset, limit, first uint64) (done int) {
	return
}
func inBloomSIMD(rows int, mask, hashes, filter unsafe.Pointer, last uint64) (done int)       { return }
func prefetchSIMD(rows int, addresses unsafe.Pointer) (done int)                              { return }
func prefetchSlotsSIMD(rows int, table, hashes unsafe.Pointer, shift, last uint64) (done int) { return }
func countSIMD(rows int, src unsafe.Pointer) (done int, count int)                            { return }
func indexesSIMD(rows int, dst unsafe.Pointer, room int, mask unsafe.Pointer, first uint64) (done int, count int) {
	return
}
func compressSIMD(lane, rows int, dst unsafe.Pointer, room int, mask, src unsafe.Pointer) (done int, count int) {
	return
}
func extractBitsSIMD(rows int, dst, src, mask unsafe.Pointer) (done int)                     { return }
func lookupSIMD(lane, from, rows int, dst, index, table unsafe.Pointer, size int) (done int) { return }
func blendSIMD(lane, rows int, mask, dst, src unsafe.Pointer) (done int)                     { return }
func fillSIMD(lane, rows int, dst unsafe.Pointer, value uint64) (done int)                   { return }
func maskToBytesSIMD(rows int, mask, dst unsafe.Pointer) (done int)                          { return }
func convertSIMD(lane, from, rows int, dst, src unsafe.Pointer, add uint64) (done int)       { return }
func affineSIMD(lane, rows int, dst, src unsafe.Pointer, mul, add uint64) (done int)         { return }
func mulAddSIMD(lane, rows int, dst, src unsafe.Pointer, mul uint64) (done int)              { return }
func addSIMD(lane, rows int, dst, a, b unsafe.Pointer) (done int)                            { return }
func subSIMD(lane, rows int, dst, a, b unsafe.Pointer) (done int)                            { return }
func mulSIMD(lane, rows int, dst, a, b unsafe.Pointer) (done int)                            { return }
func prefixSumSIMD(lane, rows int, dst unsafe.Pointer, step, first uint64) (done int)        { return }
func addFloatsSIMD(rows int, dst, a, b unsafe.Pointer) (done int)                            { return }
func subFloatsSIMD(rows int, dst, a, b unsafe.Pointer) (done int)                            { return }
func mulFloatsSIMD(rows int, dst, a, b unsafe.Pointer) (done int)                            { return }
func divFloatsSIMD(rows int, dst, a, b unsafe.Pointer) (done int)                            { return }
func toFloatsSIMD(lane, divide, rows int, dst, src unsafe.Pointer, base, divisor uint64) (done int) {
	return
}
func sumSIMD(lane, masked, rows int, mask, src unsafe.Pointer) (done int, sum uint64) { return }
func sumFloatsSIMD(masked, rows int, mask, src, partial unsafe.Pointer) (done int)    { return }
func minMaxSIMD(lane, masked, rows int, mask, src unsafe.Pointer, lo, hi uint64) (done int, low, high uint64) {
	return
}
func minMaxFloatsSIMD(masked, rows int, mask, src unsafe.Pointer, lo, hi uint64) (done int, low, high uint64) {
	return
}
func hashSIMD(more, rows int, dst, src unsafe.Pointer, seed, first, second uint64) (done int) { return }

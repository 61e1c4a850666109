// STUBS repeats STUB(i) for each i below stubCount.
#define STUB8(i) STUB(8*(i)); STUB(8*(i)+1); STUB(8*(i)+2); STUB(8*(i)+3); STUB(8*(i)+4); STUB(8*(i)+5); STUB(8*(i)+6); STUB(8*(i)+7)
#define STUB32(i) STUB8(4*(i)); STUB8(4*(i)+1); STUB8(4*(i)+2); STUB8(4*(i)+3)
#define STUB128(i) STUB32(4*(i)); STUB32(4*(i)+1); STUB32(4*(i)+2); STUB32(4*(i)+3)
#define STUB512(i) STUB128(4*(i)); STUB128(4*(i)+1); STUB128(4*(i)+2); STUB128(4*(i)+3)
#define STUB2K(i) STUB512(4*(i)); STUB512(4*(i)+1); STUB512(4*(i)+2); STUB512(4*(i)+3)
#define STUB8K(i) STUB2K(4*(i)); STUB2K(4*(i)+1); STUB2K(4*(i)+2); STUB2K(4*(i)+3)
#define STUB32K(i) STUB8K(4*(i)); STUB8K(4*(i)+1); STUB8K(4*(i)+2); STUB8K(4*(i)+3)
#define STUBS STUB32K(0); STUB32K(1); STUB32K(2); STUB32K(3)

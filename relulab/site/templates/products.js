// Matrix products by TensorFlow.js's WebAssembly library, which hands them to XNNPACK. kit/products.py calls this.

const FLOAT = Float32Array.BYTES_PER_ELEMENT;
const PAGE = 65_536; // bytes, in which WebAssembly's memory grows
const BLOCK = 131_072; // numbers of the left array and the result that pass through the library's memory at a time
const [LEFT, RIGHT, RESULT] = [1, 2, 3]; // the library knows an array by a number

// The library asks its host only for memory, and for a terminal that it does without.
function started(binary) {
  const fail = () => {
    throw new Error("The library for matrix products has failed, perhaps for lack of memory.");
  };
  const { exports } = new WebAssembly.Instance(new WebAssembly.Module(binary), {
    env: {
      abort: fail,
      emscripten_get_heap_max: () => 2 ** 31 - PAGE,
      emscripten_memcpy_big: (to, from, size) =>
        new Uint8Array(exports.memory.buffer).copyWithin(to, from, from + size),
      emscripten_resize_heap: (size) =>
        exports.memory.grow(Math.ceil((size - exports.memory.buffer.byteLength) / PAGE)),
    },
    wasi_snapshot_preview1: { fd_close: fail, fd_seek: fail, fd_write: fail },
  });
  exports.__wasm_call_ctors();
  exports.init();
  return exports;
}

// `left` is (rows, inner), `right` is (inner, columns), and `result` gets (rows, columns).
function multiply(library, [left, right, result], rows, inner, columns) {
  const floats = (at, count) => new Float32Array(library.memory.buffer, at, count); // anew, since memory can grow
  const block = Math.min(rows, Math.max(16, 4 * Math.floor(BLOCK / (inner + columns) / 4))); // it takes 4 rows at once
  const sizes = [
    [LEFT, block * inner],
    [RIGHT, inner * columns],
    [RESULT, block * columns],
  ];
  const [leftAt, rightAt, resultAt] = sizes.map(([id, count]) => {
    const at = library.malloc(count * FLOAT + 16); // XNNPACK may read a little past the end
    library.register_tensor(id, count, at);
    return at;
  });
  const shapes = library.malloc(6 * 4);
  try {
    floats(rightAt, right.length).set(right); // the library reorders it once, for all the blocks
    for (let first = 0; first < rows; first += block) {
      const count = Math.min(block, rows - first);
      floats(leftAt, count * inner).set(left.subarray(first * inner, (first + count) * inner));
      new Int32Array(library.memory.buffer, shapes, 6).set([1, count, inner, 1, inner, columns]);
      library.BatchMatMul(LEFT, shapes, 3, RIGHT, shapes + 3 * 4, 3, false, false, RESULT);
      result.set(floats(resultAt, count * columns), first * columns);
    }
  } finally {
    for (const at of [leftAt, rightAt, resultAt, shapes]) library.free(at);
    for (const [id] of sizes) library.dispose_data(id); // and with RIGHT, what it made of it
  }
}

// The function takes NumPy's arrays. Undefined in a browser that has no vector instructions.
export function multiplier(binary) {
  if (!WebAssembly.validate(binary)) return;
  const library = started(binary);
  return (left, right, result, ...sizes) => {
    const buffers = [left, right, result].map((array) => array.getBuffer("f32"));
    try {
      multiply(
        library,
        buffers.map(({ data }) => data),
        ...sizes,
      );
    } finally {
      for (const buffer of buffers) buffer.release();
    }
  };
}

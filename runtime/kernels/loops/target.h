// Marks the code that may use vector instructions.
// Regions, and not compiler flags: a flag would also reach the inline functions of every header, and the linker might then
// hand those copies to code that runs before the CPU has been checked.
#pragma once

#define WEFT_PRAGMA(text) _Pragma(#text)
#define WEFT_BEGIN_TARGET(features) WEFT_PRAGMA(clang attribute push(__attribute__((target(features))), apply_to = function))
#define WEFT_BEGIN_AVX2 WEFT_BEGIN_TARGET("avx2,fma,f16c,bmi,bmi2")
#define WEFT_BEGIN_AVX512 WEFT_BEGIN_TARGET("avx2,fma,f16c,bmi,bmi2,avx512f,avx512bw,avx512dq,avx512vl,evex512")
#define WEFT_END_TARGET WEFT_PRAGMA(clang attribute pop)

// Before a loop in which no iteration reads what another wrote, though its output may be its input.
#define WEFT_INDEPENDENT WEFT_PRAGMA(clang loop vectorize(assume_safety) interleave_count(2) unroll(disable))

// That is a permission: a build without optimization, or with a sanitizer, is free to leave the loop scalar.
#pragma clang diagnostic ignored "-Wpass-failed"

; The arithmetic of the Pascal runtime, on its own, for targets/proofs-runtime.toml to prove.

.segment "HEADER"
        .byte "NES", $1A, 2, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0

.segment "CODE"
reset:  jmp reset

        .include "framework/nes/runtime/arithmetic.s"
        .include "framework/nes/runtime/decimal.s"

.segment "VECTORS"
        .word reset, reset, reset

.segment "CHARS"
        .res 8192

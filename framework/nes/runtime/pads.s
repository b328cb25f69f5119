; SPDX-License-Identifier: MIT-0
; The controllers. A poll reads only as far as the last button that the program asks about.
;
; Each such button is rotated into the top of a history byte, which it has to itself or shares
; with up to three others. The bits of the poll before slide down the same byte, so "pressed"
; and "released" cost a poll nothing.

.import PAD1_BUTTONS, PAD2_BUTTONS      ; a bit for each button that is asked about
.import PAD1_BYTES, PAD2_BYTES          ; three bits for each button: its history byte
.import PAD_HISTORY_SIZE

POLLS = PAD1_BUTTONS || PAD2_BUTTONS

.segment "BSS"
pad_history:    .res PAD_HISTORY_SIZE

.segment "CODE"
; In: X = 1.  Changes: A, X.
.proc pads_poll
        stx JOYPAD1
        dex
        stx JOYPAD1
  .repeat 8, button
    .if PAD1_BUTTONS >> button
        lda JOYPAD1
    .endif
    .if PAD1_BUTTONS >> button & 1
        lsr a
        ror pad_history + (PAD1_BYTES >> (3 * button) & 7)
    .endif
  .endrepeat
  .repeat 8, button
    .if PAD2_BUTTONS >> button
        lda JOYPAD2
    .endif
    .if PAD2_BUTTONS >> button & 1
        lsr a
        ror pad_history + (PAD2_BYTES >> (3 * button) & 7)
    .endif
  .endrepeat
        rts
.endproc

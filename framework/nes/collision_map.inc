; SPDX-License-Identifier: MIT-0
; The map query. Include this file directly after the map, in a code segment:
;
;       collision_map:
;               .incbin "level.map"
;               .include "framework/nes/collision_map.inc"
;
; The map is 120 bytes: 30 rows of 32 cells, four bytes a row, with the leftmost cell in bit 7.
; A cell is 8 by 8 pixels, and is solid if its bit is set.

; The first eight zeros double as rows 30 and 31 of the map, so y needs no range check.
collision_byte_of_column:
        .byte 0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1
        .byte 2, 2, 2, 2, 2, 2, 2, 2, 3, 3, 3, 3, 3, 3, 3, 3
collision_bit_of_column:
        .byte $80, $40, $20, $10, $08, $04, $02, $01, $80, $40, $20, $10, $08, $04, $02, $01
        .byte $80, $40, $20, $10, $08, $04, $02, $01, $80, $40, $20, $10, $08, $04, $02, $01

; Is the cell under a point solid? Nothing is, from y = 240 down.
; In: A = x, Y = y.  Out: carry set if so.  Changes: A, X, Y.
.proc collision_map_solid
        lsr a
        lsr a
        lsr a
        tax                     ; the column
        tya
        and #$F8
        lsr a                   ; four times the row
        ora collision_byte_of_column,x
        tay
        lda collision_map,y
        and collision_bit_of_column,x
        cmp #1
        rts
.endproc

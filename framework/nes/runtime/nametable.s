; SPDX-License-Identifier: MIT-0
; Unpacks the nametable into video memory. This runs before RAM is cleared, so it borrows what it
; needs and has no variables of its own.
;
; The packed form is a list of tokens:
;   0                       the end
;   1, then a tile          that tile, whatever its code (only if PACKED_ESCAPES)
;   below PACKED_TILES      repeat this many bytes; the next byte is 256 minus how far back
;   any other               a tile
; Tiles are stored less PACKED_BIAS, which moves a range of unused codes down to zero.

.import nametable_data, NAMETABLE_DATA_SIZE
.import PACKED, PACKED_TILES, PACKED_BIAS, PACKED_ESCAPES

unpack_source = $00             ; a pointer into the data
unpack_from   = $02             ; a pointer into the window
unpack_count  = $04
; The last 256 bytes, twice over, so that looking back never has to wrap round.
unpack_window = $0200

.segment "CODE"
; In: the PPU address, X = 0.  Changes: A, X, Y.
.proc nametable_unpack
  .if NAMETABLE_DATA_SIZE > 256
        lda #<(nametable_data - 1)
        sta unpack_source
        lda #>(nametable_data - 1)
        sta unpack_source+1
  .endif
  .if PACKED
        stx unpack_count
        lda #>unpack_window
        sta unpack_from+1
@token: jsr nametable_next_byte
        cmp #PACKED_TILES
        bcs @tile
    .if PACKED_ESCAPES
        cmp #1
        bcc @done
        beq @escape
    .else
        cmp #0
        beq @done
    .endif
        sta unpack_count
        jsr nametable_next_byte
        sta unpack_from
@copy:  lda (unpack_from),y
@put:   sta PPUDATA
        sta unpack_window,y
        sta unpack_window+256,y
        iny
        dec unpack_count
        bne @copy
        beq @token
    .if PACKED_ESCAPES
@escape:
        jsr nametable_next_byte
    .endif
@tile:  adc #<(PACKED_BIAS - 1) ; the carry is set
        inc unpack_count
        bne @put
  .else
        lda #4
        sta unpack_count
        ldy #0
@byte:  jsr nametable_next_byte
        sta PPUDATA
        iny
        bne @byte
        dec unpack_count
        bne @byte
  .endif
@done:  rts
.endproc

; Out: A.  Keeps the carry and Y.
.proc nametable_next_byte
  .if NAMETABLE_DATA_SIZE > 256
        inc unpack_source
        bne @fetch
        inc unpack_source+1
@fetch: lda (unpack_source,x)
  .else
        lda nametable_data,x
        inx
  .endif
        rts
.endproc

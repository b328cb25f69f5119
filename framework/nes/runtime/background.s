; SPDX-License-Identifier: MIT-0
; The queue of background writes, and the copy of the nametable that nes.get_tile reads.
; A cell's place is a page, 0 to 3, and an offset within it.

.import ATTRIBUTES              ; attribute bytes go through the queue too

QUEUE_CAPACITY = 4

.segment "SHARED"
queue_length:           .res 1
queue_pages:            .res QUEUE_CAPACITY
queue_offsets:          .res QUEUE_CAPACITY
queue_values:           .res QUEUE_CAPACITY
queue_overflowed:       .res 1          ; anything but 0

.segment "BSS"
queue_new_value:        .res 1

.if TILE_SHADOW
  .segment "SHARED"
tile_shadow:            .res 960
  .segment "ZEROPAGE"
; One pointer for the main program and one for the service. Their low bytes never change.
tile_shadow_reader:     .res 2
tile_shadow_writer:     .res 2
.endif

.segment "RODATA"
row_offset:
  .repeat 30, row
        .byte row * 32 & $FF
  .endrepeat

.segment "CODE"
; nes.set_tile.
; In: A = column, X = row, queue_new_value.  Changes: A, X, Y.
.proc set_tile
        cpx #30
        bcs @outside
        cmp #32
        bcs @outside
        ora row_offset,x
        tay
        txa
        lsr a
        lsr a
        lsr a
        jmp queue_write
@outside:
        rts
.endproc

; In: A = page, Y = offset, queue_new_value.  Changes: A, X, and Y if there is a ring of writes.
.proc queue_write
  .if LOCKS
        inc service_lock
  .endif
        ldx queue_length
        cpx #QUEUE_CAPACITY
        bcs runtime_tile_write_dropped
        sta queue_pages,x
        tya
        sta queue_offsets,x
        lda queue_new_value
        sta queue_values,x
        inc queue_length
  .if WRITES
    .if LOCKS
        jsr service_unlock
    .endif
        jmp writes_follow_queue
  .else
        bne @done
  .endif
runtime_tile_write_dropped:
        stx queue_overflowed
@done:
  .if LOCKS
        jmp service_unlock
  .else
        rts
  .endif
.endproc

; Apply the queued writes, oldest first.
; Changes: A, X, and Y if there is a shadow.
.proc queue_upload
        lda queue_length
        beq @done
        ldx #0
@write: lda queue_pages,x
        ora #$20
        sta PPUADDR
  .if TILE_SHADOW
        ldy queue_offsets,x
        sty PPUADDR
    .if ATTRIBUTES
        cmp #$23
        bcc @tile
        cpy #$C0
        bcc @tile
        lda queue_values,x
        bcs @put                ; attribute bytes have no shadow
@tile:
    .else
        clc
    .endif
        and #3
        adc #>tile_shadow
        sta tile_shadow_writer+1
        lda queue_values,x
        sta (tile_shadow_writer),y
  .else
        lda queue_offsets,x
        sta PPUADDR
        lda queue_values,x
  .endif
@put:   sta PPUDATA
        inx
        dec queue_length
        bne @write
  .if !SCROLL && !WRITES
        jsr scroll_to_origin
  .endif
@done:  rts
.endproc

.if TILE_SHADOW
; nes.get_tile.
; In: A = column, X = row.  Out: A.  Changes: Y.
.proc get_tile
        cpx #30
        bcs @outside
        cmp #32
        bcs @outside
        ora row_offset,x
        tay
        txa
        lsr a
        lsr a
        lsr a
        clc
        adc #>tile_shadow
        sta tile_shadow_reader+1
        lda (tile_shadow_reader),y
        rts
@outside:
        lda #0
        rts
.endproc

; nes.load_background. Reset has filled video memory already, so only the shadow is left.
; Changes: A, X, Y.
.proc tile_shadow_load
        lda #$20
        sta PPUADDR
        ldy #0
        sty PPUADDR
        lda PPUDATA             ; reads lag by one
        lda #>tile_shadow
        sta tile_shadow_writer+1
        ldx #4
@tile:  lda PPUDATA
        sta (tile_shadow_writer),y
        iny
        bne @same_page
        inc tile_shadow_writer+1
@same_page:
        cpy #<960               ; the fourth time round is the end
        bne @tile
        dex
        bne @tile
        rts
.endproc
.endif

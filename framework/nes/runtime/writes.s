; SPDX-License-Identifier: MIT-0
; The ring of writes to video memory. Text, rows, columns and the level's scenery all wait here, in
; order, and each service takes as many as its VBlank has time for. None is lost: a full ring holds
; up the writer. While the screen is off, a write goes straight through.
;
; A record is a count, a value for PPUCTRL, the address with its high byte first, and the bytes.

RECORD_HEADER = 4
WRITE_ACROSS  = %000            ; PPUCTRL's step
WRITE_DOWN    = %100

; Time is counted in units of 12.5 cycles, the most that a byte takes. A record takes this many more.
RECORD_UNITS  = 8

.segment "SHARED"
display_wanted: .res 1          ; 0 while the screen is off, or is about to go off

.segment "BSS"
writes_ring:    .res 256

.segment "ZEROPAGE"
writes_head:    .res 1          ; where the oldest record starts
writes_tail:    .res 1          ; where the next will
writes_budget:  .res 1          ; in units

.segment "BSS"
writes_control: .res 1          ; PPU_CONTROL, but 0 until nes.run has turned the NMI on
writes_needed:  .res 1
write_address:  .res 2
write_step:     .res 1
write_count:    .res 1

.segment "CODE"
; In: A = a column of the two nametables, 0 to 63; X = a row.  Out: write_address.  Changes: A.
.proc write_locate
        sta write_address
        and #32
        sta write_address+1
        txa
        ora write_address+1     ; $400 is 32 rows further on
        lsr a
        lsr a
        lsr a
        ora #$20
        sta write_address+1
        txa
        lsr a
        ror a
        ror a
        ror a                   ; the row's low three bits, now on top
        eor write_address
        and #%11100000
        eor write_address
        sta write_address
        rts
.endproc

; Start a record. The caller stores its bytes in the ring from X on, and then calls write_end.
; In: A = how many, 1 to 32; write_address, write_step.  Out: X, write_count.  Changes: A.
.proc write_begin
        sta write_count
        clc
        adc #RECORD_HEADER
        jsr writes_await_room
        ldx writes_tail
        lda write_count
        sta writes_ring,x
        inx
        lda writes_control
        ora write_step
        sta writes_ring,x
        inx
        lda write_address+1
        sta writes_ring,x
        inx
        lda write_address
        sta writes_ring,x
        inx
        rts
.endproc

; Being held up here makes the frame late. So this counts down between looks at the ring, where a
; tight loop would pass for a wait with a frame meter, and hide the lag.
; In: A = the bytes that have to be free.  Changes: A, X.
.proc writes_await_room
        sta writes_needed
@look:  lda writes_head
        clc
        sbc writes_tail
        cmp writes_needed
        bcs @done
        ldx #0
@pause: pha
        pla
        dex
        bne @pause
        beq @look
@done:  rts
.endproc

; In: X = the end of the record.  Changes: A, X, Y.
.proc write_end
        stx writes_tail
        lda display_wanted
        bne @later
        jmp writes_flush
@later: rts
.endproc

; Empty the ring, while the screen is off.
; Changes: A, X, Y.
.proc writes_flush
@more:  lda #255
        sta writes_budget
        jsr writes_upload
        cpx writes_tail
        bne @more
        lda writes_control
        sta PPUCTRL
        rts
.endproc

; Send records until there are no more, or the next is over the budget.
; In: writes_budget.  Out: X = writes_head.  Changes: A, Y, PPUCTRL.
.proc writes_upload
        ldx writes_head
        jmp @record
@done:  stx writes_head
        rts
@record:
        cpx writes_tail
        beq @done
        lda writes_budget
        sec
        sbc writes_ring,x
        bcc @done
        sbc #RECORD_UNITS
        bcc @done
        sta writes_budget
        ldy writes_ring,x
        inx
        lda writes_ring,x
        sta PPUCTRL
        inx
  .repeat 2, half
        lda writes_ring,x
        sta PPUADDR
        inx
  .endrepeat
        ; An odd byte, an odd pair, and then four at a time.
        tya
        lsr a
        tay
        bcc @pairs
        lda writes_ring,x
        sta PPUDATA
        inx
@pairs: tya
        lsr a
        tay
        bcc @fours
  .repeat 2, each
        lda writes_ring,x
        sta PPUDATA
        inx
  .endrepeat
        tya
@fours: beq @record
@four:
  .repeat 4, each
        lda writes_ring,x
        sta PPUDATA
        inx
  .endrepeat
        dey
        bne @four
        beq @record
.endproc

.if QUEUE
; Keep a write that has just joined the queue of four in order with those here. A service empties
; the queue first, so the write is repeated after any older ones in the ring.
; In: X = its place in the queue.  Changes: A, X, Y.
.proc writes_follow_queue
        lda display_wanted
        bne @on
        jmp queue_upload
@on:    lda writes_head
        cmp writes_tail
        beq @done
        lda queue_pages,x
        ora #$20
        sta write_address+1
        lda queue_offsets,x
        sta write_address
        lda #1
        jsr write_begin
        lda queue_new_value
        sta writes_ring,x
        inx
        stx writes_tail
@done:  rts
.endproc
.endif

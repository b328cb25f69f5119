; Waits for Start with the picture off. Then the NMI reads the pad, and A has the main loop count down
; in twos from `fuel`, which never ends once Right has made it odd.
.segment "HEADER"
        .byte "NES", $1A, 2, 1, 0, 0

.segment "ZEROPAGE"
frames: .res 1
pad:    .res 1
fuel:   .res 1

.segment "CODE"
reset:  ldx #$FF
        txs
        bit $2002
@first: bit $2002
        bpl @first
@again: bit $2002
        bpl @again
        lda #0
        sta frames
        sta fuel
@start: jsr read_pad
        lda pad
        cmp #$10
        bne @start
        lda #$80
        sta $2000
        lda #$08
        sta $2001
frame:  lda frames
@wait:  cmp frames
        beq @wait
        lda pad
        lsr a
        bcc @fire
        inc fuel
@fire:  bit pad
        bpl frame
        ldx fuel
        cpx #100
        bcc frame
burn:   dex
        dex
        bne burn
        jmp frame

nmi:    pha
        inc frames
        jsr read_pad
        pla
        rti

read_pad:
        lda #1
        sta $4016
        sta pad
        lsr a
        sta $4016
@bit:   lda $4016
        lsr a
        rol pad
        bcc @bit
        rts

.segment "VECTORS"
        .word nmi, reset, reset

; Starts a sample every eighth frame; its fetches steal cycles and its end interrupts.
main:   lda #$40
        sta $4017
        lda #$8C
        sta $4010
        lda #3
        sta $4013
        jsr show
        cli
@idle:  lda $02
        beq @idle
irq:    lda #$01
        sta $4015
        inc $01
        rti
nmi:    pha
        lda $4015
        jsr note
        inc $00
        lda $00
        and #7
        bne @done
        lda #$11
        sta $4015
        lda #$18
        sta $4003
@done:  pla
        rti

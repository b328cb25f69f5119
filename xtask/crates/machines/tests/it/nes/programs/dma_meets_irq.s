; Starts sprite DMA with an interrupt waiting, so that the copy runs while the CPU enters the handler.
main:   jsr show
@again: inc $0200
        ldy #40
@delay: dex
        bne @delay
        dey
        bne @delay
        lda #2
        cli
        sta $4014
        sei
        jmp @again
irq:    bit $4015
        rti

; A bar that stays still above a field that scrolls. The screen is split at a sprite 0 hit.
; Left and right scroll the field.

.segment "HEADER"
        .byte "NES", $1A, 2, 1, $01, 0  ; NROM, with the nametables side by side

.segment "ZEROPAGE"
frames:  .res 1
buttons: .res 1
scroll:  .res 1

.segment "CODE"
        .include "common.inc"

.segment "CODE"
main:
        jsr draw_scene
        ldx #3
@sprite:
        lda marker,x
        sta SPRITES,x
        dex
        bpl @sprite
        jsr show
play:
        jsr wait_for_frame
        jsr read_pad
        jsr steer
        jsr split
        jmp play

; Moves the field by the pad.  Changes: A.
steer:
        lda buttons
        lsr a
        bcc @left
        inc scroll
@left:  lsr a
        bcc @done
        dec scroll
@done:  rts

; Waits for the beam to reach the marker, and scrolls everything below it.  Changes: A.
split:
@old:   bit PPU_STATUS          ; the last picture's hit lasts until VBlank ends
        bvs @old
@new:   bit PPU_STATUS
        bvc @new
        lda scroll
        sta PPU_SCROLL
        sta PPU_SCROLL          ; the vertical scroll cannot change during a picture
        rts

nmi:
        pha
        lda #>SPRITES
        sta OAM_DMA
        lda #$80
        sta PPU_CONTROL
        lda #0
        sta PPU_SCROLL
        sta PPU_SCROLL
        inc frames
        pla
irq:    rti

; Sprite 0. Its top line overlaps the bottom line of the bar.
marker: .byte 30, TILE_BALL, 0, 200

.segment "VECTORS"
        .word nmi, reset, irq

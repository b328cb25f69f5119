; SPDX-License-Identifier: MIT-0
; Asks the framework's three collision queries from a plain ca65 program. Each answer is left in
; RAM as 1 or 0, and the program then stops at `finished`.

.segment "HEADER"
        .byte "NES", $1A, 2, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0

.segment "ZEROPAGE"
hero:           .res 4
crate:          .res 4
door:           .res 4
hits_crate:     .res 1          ; 1: they share one column of pixels
hits_door:      .res 1          ; 0: they only touch
point_in_door:  .res 1          ; 1: a rectangle may end at 256
on_floor:       .res 1          ; 1
on_ceiling:     .res 1          ; 0

.segment "CODE"
; Eight rows of air, then 22 of rock.
collision_map:
        .res 8 * 4, $00
        .res 22 * 4, $FF
        .include "framework/nes/collision_map.inc"
        .include "framework/nes/collision_rects.inc"

; The hero, the crate and the door: x, y, width, height.
places: .byte 224, 48, 16, 16
        .byte 209, 56, 16, 8
        .byte 240, 32, 16, 32

reset:  sei
        ldx #$FF
        txs
        ldx #11
@place: lda places,x
        sta hero,x
        dex
        bpl @place

        ldx #hero
        ldy #crate
        jsr collision_rects_overlap
        jsr carry_to_a
        sta hits_crate

        ldx #hero
        ldy #door
        jsr collision_rects_overlap
        jsr carry_to_a
        sta hits_door

        lda #255
        ldy #40
        ldx #door
        jsr collision_point_in_rect
        jsr carry_to_a
        sta point_in_door

        lda hero+RECT_X
        ldy #64
        jsr collision_map_solid
        jsr carry_to_a
        sta on_floor

        lda hero+RECT_X
        ldy #47
        jsr collision_map_solid
        jsr carry_to_a
        sta on_ceiling
finished:
        jmp finished

carry_to_a:
        lda #0
        rol a
        rts

ignore: rti

.segment "VECTORS"
        .word ignore, reset, ignore

.segment "CHARS"
        .res 8192

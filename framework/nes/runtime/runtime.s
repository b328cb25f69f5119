; SPDX-License-Identifier: MIT-0
; The NES Pascal runtime. The compiler reads this file, and those that it includes, with each
; `.import`ed constant and table set to suit the program. It then drops whatever is not reached,
; and inlines what is called once, so a routine here costs nothing until it is used.
;
; Beyond ca65's own meaning:
; - RAM starts as zeros, and a variable is declared before it is used.
; - The segment SHARED holds what the NMI sees.
; - An imported table whose entries are all equal is read as an immediate, and an array of one
;   byte is addressed without its index.
; - The compiler supplies the macros save_registers, restore_registers and clear_pages.

PPUCTRL   = $2000
PPUMASK   = $2001
PPUSTATUS = $2002
OAMADDR   = $2003
PPUSCROLL = $2005
PPUADDR   = $2006
PPUDATA   = $2007
OAMDMA    = $4014
JOYPAD1   = $4016
JOYPAD2   = $4017

.import UPDATE_CALLBACK, VBLANK_CALLBACK        ; the program has these callbacks
.import WAIT_FRAME, SCROLL, SPRITES, METASPRITES, ANIMATIONS, QUEUE, TILE_SHADOW, NAMETABLE
.import RECTANGLES, COLLISION_MAP               ; it uses builtins that need these parts
.import AFTER_VBLANK                            ; it has assembly that each NMI calls
.import MUSIC, EFFECTS, RANDOM, FRAME_COUNT
.import WRITES, RUNS, SCREENS, LEVELS
.import SPLITS                                  ; some level has a status bar
.import SPRITE_TILES                            ; the sprites have the second pattern table
.import NEVER_LATE                              ; its work for a frame surely fits in the frame
.import LOCKS                                   ; a service might otherwise see half a change

SOUND = MUSIC || EFFECTS                        ; its NMI must come in every frame after nes.run

PPU_CONTROL = $80 + 8 * SPRITE_TILES            ; NMI on
; With sprites off, it does not matter what OAM holds.
PPU_MASK    = %00001010 + %00010100 * (SPRITES || METASPRITES)

.segment "SHARED"
service_lock:   .res 1          ; 1 while the main program is halfway through a change

.include "framework/nes/runtime/pads.s"
.include "framework/nes/runtime/palette.s"
.if NAMETABLE
  .include "framework/nes/runtime/nametable.s"
.endif
.if QUEUE || TILE_SHADOW
  .include "framework/nes/runtime/background.s"
.endif
.if SPRITES || METASPRITES
  .include "framework/nes/runtime/sprites.s"
.endif
.if METASPRITES
  .include "framework/nes/runtime/metasprites.s"
  .include "framework/nes/runtime/metasprite_drawing.s"
.endif
.if ANIMATIONS
  .include "framework/nes/runtime/animations.s"
.endif
.if RANDOM
  .include "framework/nes/runtime/random.s"
.endif
.if SOUND
  .include "framework/nes/runtime/sound.s"
.endif
.if WRITES
  .include "framework/nes/runtime/writes.s"
.endif
.if SCREENS
  .include "framework/nes/runtime/screens.s"
.endif
.if LEVELS
  .include "framework/nes/runtime/level.s"
.endif
.if RUNS
  .include "framework/nes/runtime/decimal.s"
  .include "framework/nes/runtime/text.s"
.endif
.include "framework/nes/runtime/frames.s"
.include "framework/nes/runtime/service.s"
.if WRITES
  .include "framework/nes/runtime/display.s"
.endif
.include "framework/nes/runtime/arithmetic.s"

.if RECTANGLES
  .include "framework/nes/collision_rects.inc"
  .include "framework/nes/runtime/bounds.s"
.endif
.if COLLISION_MAP
  .segment "RODATA"
collision_map:
        .incbin "collision_map"
  .include "framework/nes/collision_map.inc"
.endif

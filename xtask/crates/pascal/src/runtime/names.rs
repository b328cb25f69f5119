//! The names in the runtime's source that compiled code and its measurement use.

use strum::IntoStaticStr;

/// A variable, table, routine or constant of `framework/nes`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, IntoStaticStr)]
#[cfg_attr(test, derive(strum::EnumIter))]
#[strum(serialize_all = "snake_case")]
pub enum Name {
    AnimationFinished,
    AnimationRestart,
    AnimationSet,
    ArithmeticLeft,
    ArithmeticLeftHigh,
    ArithmeticRestHigh,
    ArithmeticRight,
    ArithmeticRightHigh,
    /// Its instruction runs once for each change to a level that there is no room to note.
    #[strum(serialize = "runtime_block_change_dropped")]
    BlockChangeDropped,
    CameraGoal,
    CameraMove,
    CameraX,
    CollisionMapSolid,
    CollisionMetaspriteBounds,
    CollisionPointInRect,
    CollisionRectsOverlap,
    CollisionSpriteBounds,
    CollisionStandIns,
    DisplayHoldOff,
    DisplayRelease,
    DivideBytes,
    DivideWordByByte,
    DivideWords,
    EffectRequests,
    EffectsStopping,
    FrameCount,
    GetTile,
    InstanceAsset,
    LevelBlockAt,
    LevelLoad,
    LevelSetBlock,
    LevelWidth,
    LevelX,
    MetaspritePose,
    MetaspriteSetFlipX,
    MetaspriteSetFlipY,
    MetaspriteSetFrame,
    MetaspriteSetPosition,
    MetaspriteSetVisible,
    MetaspriteState,
    MetaspriteX,
    MetaspriteY,
    Multiply,
    MultiplyByteByWord,
    MultiplyBytes,
    MultiplySigned,
    MultiplyWords,
    MusicPaused,
    MusicPlaying,
    MusicRequest,
    Nmi,
    Oam,
    PadHistory,
    PaletteBackdrop,
    PaletteBackdropShown,
    PaletteColors,
    PaletteColorsChanged,
    PaletteFirst,
    PrintChar,
    PrintNumber,
    PrintString,
    QueueLength,
    QueueNewValue,
    QueueOverflowed,
    QueueWrite,
    RandomBits,
    RandomByte,
    RandomHigh,
    RandomWord,
    Reset,
    Run,
    ScreenShow,
    ScrollX,
    ScrollY,
    ServiceAwaited,
    ServiceLock,
    ServiceUnlock,
    SetTile,
    ShiftLeft,
    ShiftRight,
    SpriteKeptY,
    SpriteSetY,
    SpriteZeroNext,
    SpriteZeroPending,
    TextColumn,
    TextLength,
    TextRow,
    TileShadow,
    TileShadowLoad,
    TileShadowReader,
    TileShadowWriter,
    /// Its instruction runs once for each tile write that a full queue loses.
    #[strum(serialize = "runtime_tile_write_dropped")]
    TileWriteDropped,
    WaitFrame,
    WriteColumn,
    WriteRow,
    #[strum(serialize = "VISIBLE")]
    VisibleBit,
    #[strum(serialize = "FLIPPED_X")]
    FlippedXBit,
    #[strum(serialize = "FLIPPED_Y")]
    FlippedYBit,
}

#[cfg(test)]
mod tests {
    use strum::IntoEnumIterator;

    #[test]
    fn the_framework_defines_every_name() {
        let lines = || retro_framework::FILES.iter().flat_map(|(_, text)| text.lines());
        for name in super::Name::iter().map(<&str>::from) {
            let defines = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
                [".proc", defined, ..] | [defined, "=", ..] => defined == name,
                [".import", ref imported @ ..] => imported.contains(&name),
                [label, ..] => label.strip_suffix(':') == Some(name),
                [] => false,
            };
            assert!(lines().any(defines), "{name}");
        }
    }
}

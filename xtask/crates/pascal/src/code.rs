//! The kinds of error, each with the number that users see.

use std::fmt;

/// A kind of error. It prints as in `docs/pascal-errors.md`: `Code::DuplicateName` is `E3004`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumIter)]
#[non_exhaustive]
pub enum Code {
    // Text and syntax.
    BadToken = 1000,
    NoHexDigit = 1002,
    SourceTooLarge = 1003,
    BadDirective = 1004,
    BadInclude = 1005,
    UnknownCommand = 2101,
    Syntax = 2102,
    TooDeep = 2103,

    // Names and statements.
    DuplicateName = 3004,
    UnknownName = 3005,
    ConstantTarget = 3006,
    UnknownTarget = 3007,
    Unassigned = 3008,
    OutsideLoop = 3010,
    CounterChanged = 3012,
    UnknownProcedure = 3013,
    Recursion = 3014,
    ProcedureArity = 3016,
    UnknownFunction = 3059,
    FunctionArity = 3060,
    UnusedResult = 3061,
    ProcedureValue = 3062,
    NoResult = 3063,
    BadExit = 3064,
    NotAVariable = 3065,
    SharedHandle = 3066,
    BadAbsolute = 3067,

    // Setting up, and callbacks.
    NoRun = 3001,
    SecondRun = 3002,
    StartingColor = 3003,
    InsideBranch = 3009,
    InsideLoop = 3011,
    InsideRoutine = 3015,
    WaitBeforeRun = 3017,
    UnknownCallback = 3018,
    CallbackParameters = 3019,
    SecondUpdate = 3020,
    SecondVblank = 3021,
    LateCallback = 3022,
    VblankSubset = 3023,
    VblankCall = 3024,
    SharedCallback = 3025,
    LoadAfterRun = 3036,
    SecondLoad = 3037,

    // Arguments of builtins.
    NoSuchPad = 3026,
    PadNotFixed = 3027,
    NotAButton = 3028,
    BackgroundPalette = 3031,
    SpritePalette = 3032,
    ColorIndex = 3033,
    TilePosition = 3042,
    AttributePosition = 3043,
    NoSuchPalette = 3048,
    OamFull = 3050,
    BadImport = 3051,
    SecondImport = 3052,
    BadCreation = 3053,
    ForeignFrame = 3055,
    BadAnimation = 3056,
    BuiltinValue = 3057,
    BadNotes = 3080,
    TooMuchSound = 3081,
    NoSuchLabel = 3082,
    NotExternal = 3083,

    // The wrong number of arguments for a builtin.
    PadArity = 3029,
    SpriteZeroArity = 3030,
    PaletteArity = 3034,
    LoadArity = 3035,
    SetTileArity = 3038,
    GetTileArity = 3039,
    AttributeArity = 3040,
    ClearUpdatesArity = 3041,
    OverflowedArity = 3044,
    ClearOverflowArity = 3045,
    ScrollArity = 3046,
    SpriteArity = 3047,
    SpriteCreateArity = 3049,
    MetaspriteArity = 3054,
    BuiltinArity = 3058,

    // Types and constants.
    BadType = 4001,
    ColorRange = 4002,
    ByteRange = 4003,
    Mismatch = 4004,
    PadType = 4006,
    PaletteType = 4007,
    SpriteRange = 4008,
    NumericMetasprite = 4009,
    ElementType = 4010,
    IndexType = 4011,
    IndexRange = 4012,
    ArrayMisuse = 4013,
    BadBounds = 4014,
    DuplicateMember = 4015,
    TooManyMembers = 4016,
    UnknownMember = 4018,
    DuplicateField = 4019,
    UnknownField = 4020,
    NotARecord = 4021,
    FieldType = 4022,
    RecursiveRecord = 4023,
    RecordSize = 4024,
    WholeRecord = 4025,
    ResultType = 4026,
    ZeroDivisor = 4027,
    NotConstant = 4028,
    BadCaseLabel = 4029,
    TableLength = 4030,
    BadString = 4031,
    NeedsBrackets = 4032,

    // Warnings, which do not stop a build.
    FixedComparison = 9001,
    SurprisingConstant = 9002,
    DoubtfulGrouping = 9003,
    EarlyRandomize = 9010,

    // The back end.
    CompilerFault = 5002,
    RamFull = 5003,
    StackFull = 5007,
    RomFull = 5008,

    // Assets and options.
    ChrNotFound = 6002,
    ChrUnreadable = 6003,
    ChrSize = 6004,
    NametableOptions = 6005,
    NametableNotFound = 6006,
    NametableUnreadable = 6007,
    NametableSize = 6008,
    NoNametable = 6009,
    UnknownMirroring = 6010,
    MetaspriteNotFound = 6011,
    MetaspriteUnreadable = 6012,
    NotJson = 6013,
    AssetFormat = 6014,
    AssetVersion = 6015,
    Malformed = 6016,
    BeyondChr = 6017,
    AssetClash = 6018,
    MapNotFound = 6019,
    MapUnreadable = 6020,
    MapContent = 6021,
    MapUse = 6022,

    // Art.
    PictureUnreadable = 6030,
    NotPng = 6031,
    PictureSize = 6032,
    PixelColor = 6033,
    AreaColors = 6034,
    NoPalettes = 6035,
    TooManyTiles = 6036,
    Blocks = 6037,
    ArtLayout = 6038,
    ArtName = 6039,
    NoGlyph = 6050,
    SpriteZeroTaken = 6051,
}

impl Code {
    /// Whether a program that gets it still compiles.
    pub fn is_warning(self) -> bool {
        self as u16 >= 9000
    }
}

impl fmt::Display for Code {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}{}", if self.is_warning() { 'W' } else { 'E' }, *self as u16)
    }
}

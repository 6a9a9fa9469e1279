! Ways to allocate in Fortran. Each array has a size of its own, by which a test knows it.
module state
  implicit none
  type field_type
    integer(1), allocatable :: density(:), energy(:)
  end type
  type tile_type
    integer :: number
    type(field_type) :: field
  end type
  type(field_type) :: f
  type(tile_type), allocatable :: tiles(:)
  integer(1) :: in_module(3000000), alone(4000000)
  common /single/ alone
contains
  subroutine make(n, array)
    integer, intent(in) :: n
    integer(1), allocatable, intent(out) :: array(:)
    allocate(array(n))
  end subroutine

  subroutine consume(array)
    integer(1), intent(in) :: array(*)
    if (command_argument_count() > 0) print *, array(1:command_argument_count())
  end subroutine
end module

program named
  use state
  implicit none
  integer(1), allocatable :: u(:), v(:), w(:), made(:), keyed(:), spaced(:)
  integer(1) :: first(1000000), second(2000000)
  common /both/ first, second
  integer :: tile, status

  allocate(f%energy(30001))
  allocate(u(30002), v(30003), &
           w(30004), stat=status)
  allocate(tiles(command_argument_count() + 1))
  do tile = 1, size(tiles)
    ALLOCATE(tiles(tile)%field%density(30005), & ! two in a loop
             tiles(tile)%field%energy(30006))
  end do
  call make(30007, made)
  call make(array=keyed, n=30008)
  allocate(spaced(30009)); spaced = 6; call consume(spaced(::2))
  u = 1; v = 2; w = 3; made = 4; keyed = 5
  if (command_argument_count() > 0) print *, u, v, w, made, keyed, first, second, in_module, alone
end program

! The ways in which Fortran allocates an array.  CC0-1.0.  It reads n.
! Planted: `idle` is never used, and row_sum walks against the column-major order.
module kernels
contains
  real(8) function row_sum(u, n)
    integer, intent(in) :: n
    real(8), intent(in) :: u(n, n)
    row_sum = 0
    do i = 1, n
      do j = 1, n
        row_sum = row_sum + u(i, j)
      end do
    end do
  end function
end module

program arrays
  use kernels
  real(8), allocatable :: plain(:, :), assigned(:, :), copied(:, :), moved(:, :)
  real(8), allocatable :: checked(:), molded(:), idle(:)
  real(8), pointer :: pointed(:)
  read *, n
  allocate (plain(n, n), idle(100))
  plain = 1
  assigned = plain
  allocate (copied, source=plain)
  deallocate (plain)
  allocate (checked(0:n), stat=i)
  allocate (molded, mold=checked)
  allocate (pointed(2 * n))
  checked = 1
  molded = 2
  pointed = 3
  call move_alloc(copied, moved)
  print *, row_sum(moved, n), assigned(1, 1), checked(0), molded(n), pointed(1)
  deallocate (checked, stat=i)
  deallocate (assigned, moved, molded, pointed, idle)
end program
